"""An Adaptive Card's texts and inputs, in the forms that the templates draw."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, tzinfo

from sayso.bot.demo.clock import local
from sayso.bot.demo.fields import Field
from sayso.bot.sandbox.teams import User, content
from sayso.bot.sandbox.teams.errors import Json


def dated(text: str) -> str:
    """A `TextRun`, in which Teams expands dates and nothing else."""
    return content.local_dates(text, _zone())


def marked_up(text: str) -> str:
    """A `TextBlock`, in which it also consumes Markdown and mentions."""
    return re.sub("</?at>", "", content.card_text({"type": "TextBlock", "text": text}, _zone()))


def mentioning(text: str, people: Iterable[User]) -> Iterator[tuple[str, bool]]:
    """The text in parts, and whether each is the name of one of these people."""
    names = "|".join(re.escape(person.name) for person in people)
    parts = re.split(rf"\b({names})\b", text) if names else [text]
    return ((part, position % 2 == 1) for position, part in enumerate(parts))


def field_of(node: Json, error: str | None = None) -> Field:
    kind, value = _kind(node), str(node.get("value", ""))
    choices = node.get("choices", [])
    if kind == "toggle":
        choices = [{"value": node.get("valueOn", "true"), "title": node["title"]}]
    # Text beside a box or a radio button is a TextBlock. A drop-down's is not.
    caption = str if kind == "select" else marked_up
    return Field(
        name=f"input/{node['id']}",
        kind=kind,
        label=dated(node.get("label", "")),
        values=value.split(",") if kind == "checkboxes" else [value],
        options={choice["value"]: caption(choice["title"]) for choice in choices},
        placeholder=node.get("placeholder", ""),
        required=node.get("isRequired", False),
        max_length=node.get("maxLength"),
        error=error,
    )


def _kind(node: Json) -> str:
    if node["type"] != "Input.ChoiceSet":
        return "textarea" if node.get("isMultiline") else node["type"].partition(".")[2].lower()
    if node.get("isMultiSelect"):
        return "checkboxes"
    return "radio" if node.get("style") == "expanded" else "select"


def _zone() -> tzinfo:
    return local(datetime.now(UTC)).tzinfo or UTC
