"""Microsoft Teams on loopback. It follows Microsoft's documents and knows nothing of sayso."""

from sayso.bot.sandbox.teams.errors import WRITES_BLOCKED, error_body
from sayso.bot.sandbox.teams.people import User
from sayso.bot.sandbox.teams.simulator import Result, TeamsSimulator
from sayso.bot.sandbox.teams.tenant import Message

__all__ = ["WRITES_BLOCKED", "Message", "Result", "TeamsSimulator", "User", "error_body"]
