"""Loopback stand-ins for Slack, Teams and a webhook receiver, for the demo and the tests."""
