"""The actors that all sessions share."""
