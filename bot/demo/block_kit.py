"""Block Kit's texts and controls, in the forms that the templates draw."""

import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime

from sayso.bot.demo.clock import local
from sayso.bot.demo.fields import Field
from sayso.bot.sandbox.slack import Control, state
from sayso.bot.sandbox.slack.elements import MAX_TYPED
from sayso.bot.sandbox.slack.reading import decode, plain

_CONTROL = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_DATE = re.compile(r"!date\^(\d+)\^([^^]+)")
_KINDS = {
    "static_select": "select",
    "multi_static_select": "checkboxes",
    "checkboxes": "checkboxes",
    "radio_buttons": "radio",
    "datepicker": "date",
}


def spans(text_object: Mapping[str, str]) -> Iterator[dict[str, str]]:
    """A `plain_text` or `mrkdwn` object as rich text spans."""
    text, end = text_object["text"], 0
    for control in _CONTROL.finditer(text) if text_object["type"] == "mrkdwn" else ():
        yield {"text": decode(text[end : control.start()])}
        yield _span(decode(control[1]), decode(control[2] or control[1]))
        end = control.end()
    yield {"text": decode(text[end:])}


def name_of(control: Control) -> str:
    return f"{control.block_id}/{control.action_id}"


def field_of(control: Control, value: state.Value = None, error: str | None = None) -> Field:
    element = control.element
    return Field(
        name=name_of(control),
        kind=_KINDS.get(element["type"], "textarea" if element.get("multiline") else "text"),
        label=control.label,
        values=[value] if isinstance(value, str) else value or [],
        options=control.options,
        placeholder=plain(element["placeholder"]) if "placeholder" in element else "",
        required=control.required,
        max_length=element.get("max_length", MAX_TYPED),
        error=error,
    )


def _span(target: str, label: str) -> dict[str, str]:
    if date := _DATE.match(target):
        at = local(datetime.fromtimestamp(int(date[1]), UTC))
        dated = re.sub(r"\{date\w*\}", f"{at.day} {at:%b %Y}", date[2])
        return {"text": re.sub(r"\{time\w*\}", f"{at:%H:%M}", dated)}
    if target.startswith("@"):
        return {"user_id": target[1:]}
    return {"text": label} if target[0] in "!#" else {"text": label, "url": target}
