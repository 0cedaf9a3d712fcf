"""A Slack workspace on loopback. It follows Slack's documentation, not sayso's adapter."""

from sayso.bot.sandbox.slack.callbacks import NO_ANSWER
from sayso.bot.sandbox.slack.simulator import SlackSimulator
from sayso.bot.sandbox.slack.workspace import Message, User

__all__ = ["NO_ANSWER", "Message", "SlackSimulator", "User"]
