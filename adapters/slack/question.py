"""What a task asks, as blocks. Messages, modals and the Home tab all begin with these."""

from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import urlsplit

from sayso.adapters.slack.text import (
    Json,
    context,
    cut,
    cut_plain,
    link,
    paragraph,
    plain,
    rich_text,
    size,
    span,
)
from sayso.engine.status import QuestionKind
from sayso.engine.view import SHORTENED, TaskView

# Slack's limit on a whole message is undocumented, and has been met at about 11,000 characters.
# These sizes keep the largest card below that.
DETAILS_SIZE = 7000
BODY_SIZE = 3000
LINKS_SIZE = 2400
TITLE_SIZE = 620
FACT_SIZE = 500
LABEL_SIZE = 100
BYLINE_SIZE = 400
ANSWER_SIZE = 1400
HEADER_SIZE = 150


def question_blocks(task: TaskView, *, brief: bool = False) -> list[Json]:
    details = _Details([], shortened=True) if brief else _details(task)
    title = cut(task.title, TITLE_SIZE)
    bylines = (task.asked, task.audience)
    return [
        _heading(title),
        *details.blocks,
        *([context(plain(SHORTENED))] if details.shortened or title != task.title else []),
        context(*(cut_plain(line, BYLINE_SIZE) for line in bylines)),
    ]


def labelled(label: str, value: str) -> list[Json]:
    return [span(f"{cut(label, LABEL_SIZE)}: ", bold=True), span(cut(value, FACT_SIZE))]


def is_whole(label: str, value: str) -> bool:
    return size(label) <= LABEL_SIZE and size(value) <= FACT_SIZE


@dataclass(frozen=True)
class _Details:
    blocks: list[Json]
    shortened: bool


def _details(task: TaskView) -> _Details:
    whole_body = task.body.strip("\r\n").rstrip()
    body = cut(whole_body, BODY_SIZE)
    links, all_links = fit_lines(
        (_link_with_host(label, url) for label, url in task.links.items()),
        LINKS_SIZE,
    )
    facts, all_facts = fit_lines(
        (labelled(label, value) for label, value in task.facts.items()),
        _room(task) - size(body) - size(links),
    )
    whole = (
        body == whole_body
        and all_links
        and all_facts
        and all(size(label) <= LABEL_SIZE for label in task.links)
        and all(is_whole(label, value) for label, value in task.facts.items())
    )
    groups = ([span(body)] if body else [], facts, links)
    return _Details([rich_text(paragraph(*spans)) for spans in groups if spans], not whole)


def _link_with_host(label: str, url: str) -> list[Json]:
    """Whoever asked chose the label, and it could pass for one of sayso's own links."""
    return [link(cut(label, LABEL_SIZE), url), span(f" ({urlsplit(url).hostname})")]


def _room(task: TaskView) -> int:
    """What is left once room is set aside for the tally, or for the options and the answer."""
    if task.kind is not QuestionKind.CONFIRM:
        return DETAILS_SIZE - ANSWER_SIZE - 200
    return DETAILS_SIZE - (BYLINE_SIZE + 100 if task.tally else 0)


def fit_lines(lines: Iterable[list[Json]], room: int) -> tuple[list[Json], bool]:
    """The spans of as many lines as fit, and whether that is all of them."""
    spans: list[Json] = []
    complete = True
    for line in lines:
        longer = [*spans[:-1], _with_line_break(spans[-1]), *line] if spans else line
        if size(longer) <= room:
            spans = longer
        else:
            complete = False
    return spans, complete


def _with_line_break(last: Json) -> Json:
    """A span of its own for the break would take the room of some thirty characters."""
    return {**last, "text": f"{last['text']}\n"}


def _heading(title: str) -> Json:
    text = plain(title)
    if size(text["text"]) <= HEADER_SIZE and title.strip() and "\n" not in title:
        return {"type": "header", "text": text}
    return rich_text(paragraph(span(title, bold=True)))
