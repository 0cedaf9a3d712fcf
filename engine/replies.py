"""What a typed reply in a task's thread means. When in doubt, it decides nothing."""

import re
from dataclasses import dataclass

from sayso.engine.status import Outcome

HOW_TO_ANSWER = (
    "That did not decide anything. To answer, reply with just approve or reject. "
    "A comment can follow a colon, as in reject: the tests fail."
)

_KEYWORDS = {
    "approve": Outcome.APPROVED,
    "approved": Outcome.APPROVED,
    "reject": Outcome.REJECTED,
    "rejected": Outcome.REJECTED,
}
# Said to a colleague these are only conversation, so they count when said to the bot.
_CASUAL = {
    "yes": Outcome.APPROVED,
    "lgtm": Outcome.APPROVED,
    "no": Outcome.REJECTED,
    "deny": Outcome.REJECTED,
}
_FIRST_WORD = re.compile(r"([a-z]+)(.*)", re.IGNORECASE | re.ASCII | re.DOTALL)
# A hyphen needs a space beside it ("approve-ish"), and a colon must not start a smiley.
_SEPARATOR = re.compile(r"[.!]?(?:\s*\n|:|\s+:\s|\s*[\u2013\u2014]|\s+-+|-+\s)")
_HEDGE = re.compile(r"\b(?:if|unless|once|when|after|until|or|maybe|later)\b|\?", re.IGNORECASE)


@dataclass(frozen=True)
class Reading:
    outcome: Outcome | None = None
    comment: str | None = None
    unclear: bool = False
    """It looks like an attempt to answer, so the writer should be told how."""


def read_reply(text: str, *, mentioned: bool) -> Reading:
    """Read someone's own words, without the bot's mention or anything that they quoted."""
    text = text.strip()
    keywords = _KEYWORDS | _CASUAL if mentioned else _KEYWORDS
    match = _FIRST_WORD.fullmatch(text)
    word, rest = (match[1].lower(), match[2]) if match else ("", "")
    if outcome := keywords.get(word):
        if rest.strip() in ("", ".", "!"):
            return Reading(outcome)
        if separator := _SEPARATOR.match(rest):
            comment = rest[separator.end() :].strip()
            return Reading(outcome, comment) if comment.strip("?") else Reading(unclear=True)
        if mentioned and word == "reject" and rest[0] in " ,." and not _HEDGE.search(rest):
            return Reading(outcome, rest.lstrip(" ,.") or None)
        return Reading(unclear=True)
    unquoted = re.sub(r"(?m)^\s*>.*$", "", text).lower()
    return Reading(unclear=any(word in _KEYWORDS for word in re.findall(r"\w+", unquoted)))
