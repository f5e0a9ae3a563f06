"""Recovery for any agent that speaks the Agent Client Protocol, version 1.

an editor, or headless.py ─► proxy.py ─► the agent
                                └─► conversation.py, one for each session ─► the daemon
"""
