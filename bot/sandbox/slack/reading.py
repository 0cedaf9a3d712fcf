"""What Slack's client makes of a message: the text shown, the links, and who is notified.

Markup is interpreted and disappears, so text that a bot failed to protect reads differently.
"""

import re
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]

_CONTROL = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_STYLED = re.compile(r"(?<!\w)(```|[*_~`])(?=\S)(.+?)(?<=\S)\1(?!\w)")
_BARE_BROADCAST = re.compile(r"(?<!\w)@(here|channel|everyone)\b")
_EMOJI = re.compile(r":[a-z][a-z0-9_+-]*:")
_ANY_EMOJI = "\N{WHITE SQUARE}"


@dataclass(frozen=True)
class Button:
    label: str
    block_id: str
    element: Json


@dataclass
class Reading:
    lines: list[str] = field(default_factory=list)
    links: dict[str, str] = field(default_factory=dict)
    buttons: list[Button] = field(default_factory=list)
    notified: list[str] = field(default_factory=list)
    """User ids, and `here`, `channel` or `everyone`."""

    @classmethod
    def of(cls, text: str, blocks: list[Json], *, link_names: bool = False) -> "Reading":
        reading = cls()
        # Beside blocks the text is not shown, but its mentions still notify.
        fallback = reading._mrkdwn(text, verbatim=not link_names)
        reading.lines = [line for block in blocks for line in reading._block(block)] or [fallback]
        return reading

    def _block(self, block: Json) -> list[str]:
        if block["type"] == "rich_text":
            return ["".join(map(self._span, part["elements"])) for part in block["elements"]]
        parts = [
            block.get("text"),
            *block.get("fields", []),
            *block.get("elements", []),
            block.get("accessory"),
        ]
        return [self._element(part, block.get("block_id", "")) for part in parts if part]

    def _element(self, element: Json, block_id: str) -> str:
        if element["type"] == "mrkdwn":
            return self._mrkdwn(element["text"], verbatim=element.get("verbatim", False))
        if element["type"] == "plain_text":
            text = _decode(element["text"])
            return _EMOJI.sub(_ANY_EMOJI, text) if element.get("emoji", True) else text
        label = self._element(element["text"], block_id)
        self.buttons.append(Button(label, block_id, element))
        if "url" in element:
            self.links[label] = element["url"]
        return label

    def _span(self, span: Json) -> str:
        match span["type"]:
            case "link":
                label = str(span.get("text", span["url"]))
                self.links[label] = span["url"]
                return label
            case "emoji":
                return _ANY_EMOJI
            case "user":
                return self._mention(span["user_id"])
            case "broadcast":
                return self._mention(span["range"])
        return str(span["text"])

    def _mrkdwn(self, text: str, *, verbatim: bool) -> str:
        if not verbatim:
            self.notified += _BARE_BROADCAST.findall(text)
        text = _CONTROL.sub(self._control, text)
        return _decode(_EMOJI.sub(_ANY_EMOJI, _STYLED.sub(r"\2", text)))

    def _control(self, match: re.Match[str]) -> str:
        target, label = match[1], match[2] or match[1]
        if target.startswith(("!date^", "#")):
            return label
        if target.startswith(("@", "!")):
            return self._mention(target[1:])
        self.links[_decode(label)] = _decode(target)
        return label

    def _mention(self, who: str) -> str:
        self.notified.append(who)
        return f"@{who}"


def _decode(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
