"""Qwen Code, which the adapter for agents with hooks serves."""
