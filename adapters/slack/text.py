"""Block Kit's pieces, built so that Slack shows text exactly and notifies nobody.

Users' text never goes into `mrkdwn`, which has no escape for `*`, `_`, `~` or a backtick.
"""

import json
import re
from typing import Any

from sayso.engine.view import shorten

Json = dict[str, Any]


def size(content: object) -> int:
    """The length as JSON, counting an emoji twice in case Slack counts UTF-16 units."""
    text = json.dumps(content, ensure_ascii=False, separators=(",", ":"))
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def cut(text: str, limit: int) -> str:
    return shorten(text, limit, size)


def escape(text: str) -> str:
    """For `mrkdwn` and a message's top-level `text`, where `<...>` is a mention or a link."""
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def plain(text: str) -> Json:
    # Slack decodes these three entities even in plain text, and interprets nothing else.
    text = re.sub(r"&(?=(?:amp|lt|gt);)", "&amp;", text)
    return {"type": "plain_text", "text": text, "emoji": False}


def markup(text: str) -> Json:
    return {"type": "mrkdwn", "text": text, "verbatim": True}


def span(text: str, *, bold: bool = False) -> Json:
    # Slack refuses an empty span.
    return {"type": "text", "text": text or " ", **({"style": {"bold": True}} if bold else {})}


def link(label: str, url: str) -> Json:
    return {"type": "link", "url": url, "text": label or url}


def paragraph(*spans: Json, kind: str = "section") -> Json:
    return {"type": f"rich_text_{kind}", "elements": list(spans)}


def rich_text(*paragraphs: Json) -> Json:
    return {"type": "rich_text", "elements": list(paragraphs)}


def context(*elements: Json) -> Json:
    return {"type": "context", "elements": list(elements)}


def notice(text: str, *, code: str | None = None) -> Json:
    """The arguments for a short message from the bot itself."""
    text = cut(text, 2000)
    listing = [paragraph(span(code), kind="preformatted")] if code else []
    return {
        "text": escape(shorten(text, 3000, lambda part: len(escape(part)))),
        "blocks": [rich_text(paragraph(span(text)), *listing)],
        "parse": "none",
    }
