"""A task's question and its answer, each cut down until it fits the room that it is given."""

from collections.abc import Sequence
from dataclasses import dataclass

from sayso.adapters.teams.cards.elements import (
    Element,
    block,
    close_together,
    heading,
    labelled,
    link,
    runs,
    size,
)
from sayso.engine.forms import MAX_TEXT
from sayso.engine.view import SHORTENED, TaskView, shorten

ANSWER_SHORTENED = "Shortened to fit. Open it in sayso to read the whole answer."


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
_ANSWER_LENGTHS = (MAX_TEXT, 1000, 300, 100, 30)


def question(task: TaskView, room: int) -> list[Element]:
    """It has the title, however little room there is."""
    for detail in _DETAILS:
        elements = _question_at(task, detail)
        if size(elements) <= room:
            break
    return elements


def answer(pairs: Sequence[tuple[str, str]], room: int) -> list[Element]:
    for limit in _ANSWER_LENGTHS:
        cut = [(shorten(label, limit), shorten(text, limit)) for label, text in pairs]
        rows = close_together([labelled(*pair) for pair in cut])
        if size(rows) <= room:
            return rows if cut == list(pairs) else [*rows, warning(ANSWER_SHORTENED)]
    return [warning(ANSWER_SHORTENED)]


def warning(text: str) -> Element:
    return block(runs(text, italic=True, color="warning"))


def _question_at(task: TaskView, detail: _Detail) -> list[Element]:
    whole = len(task.facts) <= detail.facts and len(task.links) <= detail.links

    def cut(text: str, limit: int) -> str:
        nonlocal whole
        whole = whole and len(text) <= limit
        return shorten(text, limit) if limit else ""

    elements = [heading(task.title)]
    if body := cut(task.body, detail.body):
        elements.append(block(runs(body)))
    facts = [
        labelled(cut(label, detail.label), cut(value, detail.value))
        for label, value in list(task.facts.items())[: detail.facts]
    ]
    links = [
        link(cut(label, detail.label), url)
        for label, url in list(task.links.items())[: detail.links]
    ]
    elements += close_together(facts) + close_together(links)
    if not whole:
        elements.append(warning(SHORTENED))
    return elements
