"""A task as a Slack message.

The question is drawn alike at every stage, and the ending has room of its own, so a message
that was accepted when posted is accepted when it closes.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from sayso.adapters.slack.text import (
    Json,
    context,
    cut,
    escape,
    link,
    markup,
    paragraph,
    plain,
    rich_text,
    size,
    span,
)
from sayso.engine.status import Outcome, TaskStatus
from sayso.engine.view import BUTTONS, OPEN_PAGE, SHORTENED, Ending, TaskView, moment

ACTIONS = {f"sayso_{outcome}": outcome for outcome in BUTTONS}
"""By `action_id`. Messages outlive upgrades, so these ids must never change."""

# Slack's limit on a whole message is undocumented, and has been met at about 11,000 characters.
# These sizes keep the largest card below that.
DETAILS_SIZE = 7000
BODY_SIZE = 3000
LINKS_SIZE = 2400
TITLE_SIZE = 620
FACT_SIZE = 500
LABEL_SIZE = 100
BYLINE_SIZE = 400
COMMENT_SIZE = 700
HEADER_SIZE = 150

_STYLES = {Outcome.APPROVED: "primary", Outcome.REJECTED: "danger"}
_ICONS = {
    TaskStatus.APPROVED: "\N{WHITE HEAVY CHECK MARK}",
    TaskStatus.ANSWERED: "\N{WHITE HEAVY CHECK MARK}",
    TaskStatus.REJECTED: "\N{CROSS MARK}",
    TaskStatus.EXPIRED: "\N{HOURGLASS}",
    TaskStatus.CANCELLED: "\N{NO ENTRY SIGN}",
}


def card(task: TaskView, delivery_id: str, *, brief: bool = False) -> Json:
    """The arguments that post or edit the message. A brief card leaves out all that it can."""
    details = _Details([], shortened=True) if brief else _details(task)
    if brief and task.ending:
        task = replace(task, ending=replace(task.ending, comment=None))
    title = cut(task.title, TITLE_SIZE)
    blocks = [
        _heading(title),
        *details.blocks,
        *([context(plain(SHORTENED))] if details.shortened or title != task.title else []),
        context(plain(cut(task.asked, BYLINE_SIZE)), plain(cut(task.audience, BYLINE_SIZE))),
        _ending(task.status, task.ending) if task.ending else _buttons(delivery_id),
        {**_footer(task), "block_id": marker(delivery_id)},
    ]
    state = task.status.capitalize() if task.ending else "Approval needed"
    # `text` is what notifications show. An edit resets `parse` unless it is sent again.
    return {"text": escape(f"{state}: {title}"), "blocks": blocks, "parse": "none"}


def marker(delivery_id: str) -> str:
    """The id of a block that the message has at every stage."""
    return f"sayso:{delivery_id}"


@dataclass(frozen=True)
class _Details:
    blocks: list[Json]
    shortened: bool


def _details(task: TaskView) -> _Details:
    whole_body = task.body.strip("\r\n").rstrip()
    body = cut(whole_body, BODY_SIZE)
    links, all_links = _fit(
        ([link(cut(label, LABEL_SIZE), url)] for label, url in task.links.items()),
        LINKS_SIZE,
    )
    facts, all_facts = _fit(
        (
            [span(f"{cut(label, LABEL_SIZE)}: ", bold=True), span(cut(value, FACT_SIZE))]
            for label, value in task.facts.items()
        ),
        DETAILS_SIZE - size(body) - size(links),
    )
    whole = (
        body == whole_body
        and all_links
        and all_facts
        and all(size(label) <= LABEL_SIZE for label in (*task.facts, *task.links))
        and all(size(value) <= FACT_SIZE for value in task.facts.values())
    )
    groups = ([span(body)] if body else [], facts, links)
    return _Details([rich_text(paragraph(*spans)) for spans in groups if spans], not whole)


def _fit(lines: Iterable[list[Json]], room: int) -> tuple[list[Json], bool]:
    """The spans of as many lines as fit, and whether that is all of them."""
    spans: list[Json] = []
    complete = True
    for line in lines:
        longer = [*spans, span("\n"), *line] if spans else line
        if size(longer) <= room:
            spans = longer
        else:
            complete = False
    return spans, complete


def _heading(title: str) -> Json:
    text = plain(title)
    if size(text["text"]) <= HEADER_SIZE and title.strip() and "\n" not in title:
        return {"type": "header", "text": text}
    return rich_text(paragraph(span(title, bold=True)))


def _buttons(delivery_id: str) -> Json:
    buttons = [
        {
            "type": "button",
            "action_id": action_id,
            "text": plain(BUTTONS[outcome]),
            "style": _STYLES[outcome],
            "value": delivery_id,
        }
        for action_id, outcome in ACTIONS.items()
    ]
    return {"type": "actions", "elements": buttons}


def _ending(status: TaskStatus, ending: Ending) -> Json:
    sentence = cut(ending.sentence, BYLINE_SIZE)
    lines = [paragraph(span(f"{_ICONS[status]} {sentence}", bold=True))]
    if ending.comment:
        lines.append(paragraph(span(cut(ending.comment, COMMENT_SIZE)), kind="quote"))
    return rich_text(*lines)


def _footer(task: TaskView) -> Json:
    # A link and not a button: Slack would report each press of a button to the server.
    page = markup(f"<{escape(task.url).replace('|', '%7C')}|{OPEN_PAGE}>")
    if task.ending:
        return context(page)
    # Slack shows each reader the time in their own zone.
    at = task.expires_at
    expiry = f"<!date^{int(at.timestamp())}^{{date_short_pretty}} at {{time}}|{moment(at)}>"
    return context(markup(f"Expires {expiry}"), page)
