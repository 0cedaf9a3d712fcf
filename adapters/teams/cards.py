"""Draws a task as an Adaptive Card.

All text goes into `TextRun`s. `TextBlock` and `FactSet` read Markdown, with which a requester
could disguise a link or restyle the question.
"""

import json
import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from sayso.engine.status import Outcome, TaskStatus
from sayso.engine.view import BUTTONS, OPEN_PAGE, SHORTENED, Ending, TaskView, moment, shorten

Card = dict[str, Any]
Element = dict[str, Any]

VERBS = {"approve": Outcome.APPROVED, "reject": Outcome.REJECTED}
DELIVERY_KEY = "delivery"
"""These two are in cards that are already posted, so they never change."""

# Teams takes about 100 KB of UTF-16 and advises 80. The question has a budget of its own, so
# that an ended card shows the very words that were approved, however long the comment is.
QUESTION_BYTES = 56_000
SMALL_QUESTION_BYTES = 12_000
"""For a second try, where Teams turns out to have a lower limit."""
LINE_BYTES = 3_000
"""For each of the few texts around the question."""

_ENDING_STYLES = {TaskStatus.APPROVED: "good", TaskStatus.REJECTED: "attention"}
# Even a TextRun expands {{DATE(…)}} and {{TIME(…)}}, unless the braces are in separate runs.
_INSIDE_DATE_FUNCTION = re.compile(r"(?<=\{)(?=\{\s*(?:DATE|TIME))", re.IGNORECASE)


@dataclass(frozen=True)
class _Detail:
    """How much of a question to show: characters of each text, and numbers of rows."""

    body: int
    value: int
    label: int
    facts: int
    links: int


_DETAILS = (
    _Detail(body=3000, value=500, label=100, facts=50, links=10),
    _Detail(body=2000, value=120, label=60, facts=50, links=10),
    _Detail(body=1000, value=80, label=40, facts=20, links=5),
    _Detail(body=500, value=80, label=40, facts=5, links=1),
    _Detail(body=0, value=0, label=0, facts=0, links=0),
)


def task_card(
    task: TaskView, delivery_id: str, *, note: str | None = None, budget: int = QUESTION_BYTES
) -> Card:
    """`note` is a line for one reader, on the card that answers their click."""
    body = [*_question(task, budget), _line(task.asked, isSubtle=True) | {"separator": True}]
    actions = [{"type": "Action.OpenUrl", "title": OPEN_PAGE, "url": task.url}]
    if task.ending:
        body.append(_ending(task.status, task.ending))
    else:
        body += [
            _line(text, isSubtle=True) | {"spacing": "none"}
            for text in (task.audience, f"Expires on {moment(task.expires_at)}")
        ]
        actions = [*_buttons(delivery_id), *actions]
    if note:
        body.append(_line(note, italic=True))
    return {
        "type": "AdaptiveCard",
        "version": "1.5",
        "body": body,
        "actions": actions,
        "fallbackText": f"{OPEN_PAGE}: {task.url}",
    }


def summary(task: TaskView) -> str:
    """What notifications show in place of "Sent a card". It is rendered, so has no user's text."""
    return f"Request {task.status}" if task.ending else "Approval requested"


def _question(task: TaskView, budget: int) -> list[Element]:
    for detail in _DETAILS:
        elements = _question_at(task, detail)
        if _size(elements) <= budget:
            break
    return elements


def _question_at(task: TaskView, detail: _Detail) -> list[Element]:
    whole = len(task.facts) <= detail.facts and len(task.links) <= detail.links

    def cut(text: str, limit: int) -> str:
        nonlocal whole
        whole = whole and len(text) <= limit
        return shorten(text, limit) if limit else ""

    elements = [_block(_runs(task.title, size="medium", weight="bolder"))]
    if body := cut(task.body, detail.body):
        elements.append(_block(_runs(body)))
    facts = [
        _block(
            _runs(f"{cut(label, detail.label)}: ", weight="bolder")
            + _runs(cut(value, detail.value))
        )
        for label, value in list(task.facts.items())[: detail.facts]
    ]
    links = [
        _link(cut(label, detail.label), url)
        for label, url in list(task.links.items())[: detail.links]
    ]
    elements += _close_together(facts) + _close_together(links)
    if not whole:
        elements.append(_block(_runs(SHORTENED, italic=True, color="warning")))
    return elements


def _link(label: str, url: str) -> Element:
    """Text beside its host, so that a link labelled Approve cannot pass for the button."""
    host = _runs(f" ({urlsplit(url).hostname})", isSubtle=True)
    # The container takes the click: some Teams clients ignore a TextRun's own action.
    return {
        "type": "Container",
        "items": [_block(_runs(label, color="accent") + host)],
        "selectAction": {"type": "Action.OpenUrl", "url": url},
    }


def _ending(status: TaskStatus, ending: Ending) -> Element:
    items = [_line(ending.sentence, weight="bolder")]
    if ending.comment:
        items.append(_line(ending.comment) | {"spacing": "small"})
    return {"type": "Container", "style": _ENDING_STYLES.get(status, "emphasis"), "items": items}


def _buttons(delivery_id: str) -> list[Element]:
    return [
        {
            "type": "Action.Execute",
            "title": BUTTONS[outcome],
            "verb": verb,
            "data": {DELIVERY_KEY: delivery_id},
        }
        for verb, outcome in VERBS.items()
    ]


def _close_together(rows: list[Element]) -> list[Element]:
    return rows[:1] + [row | {"spacing": "none"} for row in rows[1:]]


def _line(text: str, **style: Any) -> Element:
    fitted = shorten(text, LINE_BYTES, lambda part: _size(_runs(part, **style)))
    return _block(_runs(fitted, **style))


def _runs(text: str, **style: Any) -> list[Element]:
    parts = _INSIDE_DATE_FUNCTION.split(text)
    return [{"type": "TextRun", "text": part, **style} for part in parts if part]


def _block(runs: list[Element]) -> Element:
    return {"type": "RichTextBlock", "inlines": runs}


def _size(elements: list[Element]) -> int:
    return len(json.dumps(elements, ensure_ascii=False).encode("utf-16-le", "surrogatepass"))
