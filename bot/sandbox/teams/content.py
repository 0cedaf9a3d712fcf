"""What Teams accepts in a bot's message, and what a reader then sees of it."""

import html
import json
import re
from collections.abc import Iterator
from typing import Any

from sayso.bot.sandbox.teams.errors import ConnectorError, Json

ADAPTIVE_CARD = "application/vnd.microsoft.card.adaptive"
NOTICE = "application/vnd.microsoft.activity.message"
MAX_BYTES = 100_000
MAX_ACTIONS = 6
VERSIONS = ("1.0", "1.1", "1.2", "1.3", "1.4", "1.5")

_CHILDREN = ("body", "items", "columns", "inlines", "actions")
_DECIDING = ("Action.Execute", "Action.Submit")
_DATE = re.compile(r"\{\{(?:DATE|TIME)\((\d{4}-\d\d-\d\d)T[^)]*\)\}\}")
_MARKDOWN = re.compile(r"\[([^\]]*)\]\([^)]*\)|\*\*(.+?)\*\*|\b_(.+?)_\b|`(.+?)`")


def check(activity: Any) -> Json:
    """Return the activity, or raise the error that Teams would answer it with."""
    if not isinstance(activity, dict) or activity.get("type") != "message":
        raise ConnectorError("BadArgument", "Unknown activity type")
    encoded = json.dumps(activity, ensure_ascii=False).encode("utf-16-le", "surrogatepass")
    if len(encoded) > MAX_BYTES:
        raise ConnectorError("MessageSizeTooBig")
    parts = len(activity.get("attachments") or []) + bool(activity.get("text"))
    if parts == 0:
        raise ConnectorError("BadSyntax", "Activity must include non empty 'text' or attachments")
    if parts > 1:
        raise ConnectorError("BadSyntax", "Activity resulted into multiple skype activities")
    if activity.get("attachments"):
        _check_card(card_of(activity))
    return activity


def _check_card(card: Any) -> None:
    if not isinstance(card, dict) or card.get("type") != "AdaptiveCard":
        raise ConnectorError("BadArgument", "Unknown attachment type")
    if card.get("version") not in VERSIONS:
        raise ConnectorError("BadArgument", "Unsupported card version")
    for node in _walk(card):
        if len(node.get("actions", [])) > MAX_ACTIONS:
            raise ConnectorError("BadArgument", "Too many actions")
        if node.get("type") == "Action.Execute" and card["version"] < "1.4":
            raise ConnectorError("BadArgument", "Action.Execute needs version 1.4")


def card_of(activity: Json) -> Json | None:
    for attachment in activity.get("attachments") or []:
        if attachment.get("contentType") == ADAPTIVE_CARD:
            card: Json | None = attachment.get("content")
            return card
    return None


def buttons(card: Json) -> dict[str, Json]:
    """The actions that call the bot, by label."""
    return {node["title"]: node for node in _walk(card) if node.get("type") in _DECIDING}


def links(card: Json) -> list[str]:
    actions = (node.get("selectAction", node) for node in _walk(card))
    return [action["url"] for action in actions if action.get("type") == "Action.OpenUrl"]


def visible_text(activity: Json) -> str:
    """Markup that Teams would act on is consumed here, so text that is not literal shows up."""
    if card := card_of(activity):
        return card_text(card)
    text: str = activity["text"]
    match activity.get("textFormat"):
        case "plain":
            return text
        case "xml":
            return strip_tags(text)
        case _:
            return strip_tags(_markdown(text))


def card_text(card: Json) -> str:
    return "\n".join(line for node in _walk(card) for line in _lines(node))


def strip_tags(markup: str) -> str:
    broken = re.sub(r"</(?:p|pre|blockquote)>|<br\s*/?>", "\n", markup)
    return html.unescape(re.sub(r"<[^>]*>", "", broken)).replace("\xa0", " ").strip()


def _lines(node: Json) -> list[str]:
    match node.get("type", ""):
        case "TextBlock":
            return [_markdown(_dates(node["text"]))]
        case "FactSet":
            return [_markdown(_dates(f"{f['title']} {f['value']}")) for f in node["facts"]]
        case "RichTextBlock":
            runs = (run if isinstance(run, str) else run["text"] for run in node["inlines"])
            return ["".join(map(_dates, runs))]
        case kind if kind.startswith("Action."):
            return [node["title"]]
        case _:
            return []


def _dates(text: str) -> str:
    return _DATE.sub(r"\1", text)


def _markdown(text: str) -> str:
    return _MARKDOWN.sub(lambda found: found[found.lastindex or 0], text)


def _walk(node: Json) -> Iterator[Json]:
    yield node
    for key in _CHILDREN:
        for child in node.get(key, []):
            if isinstance(child, dict):
                yield from _walk(child)
