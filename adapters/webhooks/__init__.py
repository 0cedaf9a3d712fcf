"""Calls to the config's connections, as Standard Webhooks."""
