"""The outside world: chat platforms and webhooks. Internal to sayso."""
