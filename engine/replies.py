"""What a typed reply in a task's thread means. When in doubt, it decides nothing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sayso.engine.answers import MAX_COMMENT, Answer
from sayso.engine.forms import Option
from sayso.engine.state import Question
from sayso.engine.status import Outcome, QuestionKind

HOW_TO_ANSWER = (
    "That did not decide anything. To answer, reply with just approve or reject. "
    "A comment can follow a colon, as in reject: the tests fail."
)
HOW_TO_GIVE_A_REASON = (
    "That did not decide anything, because a rejection of this request needs a reason. "
    "Reply as in reject: the tests fail."
)
TOO_LONG = f"That did not decide anything: a comment has at most {MAX_COMMENT:,} characters."
HOW_TO_CHOOSE = "That did not decide anything. Reply with just an option's exact label or number."
HOW_TO_CHOOSE_SEVERAL = f"{HOW_TO_CHOOSE} Put commas between several."
HOW_TO_FILL_IN = "That did not decide anything. This request is answered with the form on its card."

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
_HEDGE = re.compile(
    r"\b(?:if|unless|once|when|after|until|or|maybe|later)\b|\?|^ (?:is|was|would|seems)\b", re.I
)
_PROVISO = re.compile(
    r"^(?:only )?(?:if|unless|once|when|after|until|but|provided|assuming)\b|^[^.!\n]*\?$", re.I
)


@dataclass(frozen=True)
class Reading:
    outcome: Outcome | None = None
    comment: str | None = None
    unclear: bool = False
    """It looks like an attempt to answer, so the writer should be told how."""
    picked: tuple[str, ...] = ()


def interpret(
    question: Question, text: str, *, mentioned: bool
) -> tuple[Answer | None, str | None]:
    """A valid answer, or else perhaps a hint for someone who seems to have meant one."""
    if question.kind is QuestionKind.CHOICE:
        reading = read_choice(text, question.options, multiple=question.multiple)
        if reading.picked:
            return Answer(
                answer=[*reading.picked] if question.multiple else reading.picked[0]
            ), None
        hint = HOW_TO_CHOOSE_SEVERAL if question.multiple else HOW_TO_CHOOSE
        return None, hint if reading.unclear else None
    reading = read_reply(text, mentioned=mentioned)
    if question.kind is QuestionKind.FORM:
        return None, HOW_TO_FILL_IN if reading.outcome or reading.unclear else None
    if reading.outcome is None:
        return None, HOW_TO_ANSWER if reading.unclear else None
    if question.require_reason and reading.outcome is Outcome.REJECTED and not reading.comment:
        return None, HOW_TO_GIVE_A_REASON
    if len(reading.comment or "") > MAX_COMMENT:
        return None, TOO_LONG
    return Answer.parse({"outcome": reading.outcome.value, "comment": reading.comment}), None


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
            # A colon says that a comment follows. After a dash, it may be half of the sentence.
            loose = outcome is Outcome.APPROVED and ":" not in separator[0]
            doubtful = not comment.strip("?") or (loose and _PROVISO.search(comment))
            return Reading(unclear=True) if doubtful else Reading(outcome, comment)
        if mentioned and word == "reject" and rest[0] in " ,." and not _HEDGE.search(rest):
            return Reading(outcome, rest.lstrip(" ,.") or None)
        return Reading(unclear=True)
    unquoted = re.sub(r"(?m)^\s*>.*$", "", text).lower()
    return Reading(unclear=any(word in _KEYWORDS for word in re.findall(r"\w+", unquoted)))


def is_a_verdict(text: str, *, mentioned: bool) -> bool:
    """Whether it would decide where replies can, so that its writer may think that it did."""
    return read_reply(text, mentioned=mentioned).outcome is not None


def read_choice(text: str, options: Sequence[Option], *, multiple: bool) -> Reading:
    """Read a reply to a choice: an option's exact label or number, or several with commas."""
    text = text.strip()
    parts = [part.strip() for part in re.split(r"[,\n]", text) if part.strip()]
    ways = [[text], parts] if multiple else [[text]]
    meanings = ([_options_called(part, options) for part in way] for way in ways)
    understood = [meaning for meaning in meanings if meaning and all(meaning)]
    # In a list of 3, 2 and 1, "1" is the first option's number and the last one's label.
    if understood and all(len(each) == 1 for meaning in understood for each in meaning):
        readings = {frozenset[str]().union(*meaning) for meaning in understood}
        if len(readings) == 1:
            return Reading(Outcome.ANSWERED, picked=tuple(sorted(readings.pop())))
    labels = {option.label.casefold() for option in options}
    near = (part.strip(".!?").casefold() for part in (text, *parts))
    attempt = any(part in labels or part.isdecimal() or part in _KEYWORDS for part in near)
    return Reading(unclear=attempt or bool(understood))


def _options_called(text: str, options: Sequence[Option]) -> set[str]:
    numbered = enumerate(options, 1)
    return {option.value for number, option in numbered if text in (option.label, str(number))}
