"""The few words that the bot understands in a personal chat."""

import re
from dataclasses import dataclass

HELP = (
    "Say tasks to see what waits for your answer, run to start a workflow, "
    "or login for a link that signs you in to sayso's pages. "
    "Nothing typed in this chat decides a request: use the buttons on its card."
)
IN_PRIVATE = "Say that to me in our personal chat, where only you see the answer."

_COMMAND = re.compile(r"/?(?:(tasks|login)[.!?]?|(run)(?:\s+(\S{1,100}))?)", re.I | re.ASCII)


@dataclass(frozen=True)
class Command:
    word: str
    workflow: str | None = None


def read_command(text: str) -> Command | None:
    found = _COMMAND.fullmatch(text)
    return Command((found[1] or found[2]).lower(), found[3]) if found else None
