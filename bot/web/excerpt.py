"""As much of a value as a page has room for."""

import json
from dataclasses import dataclass

from pydantic import JsonValue

_SHORT_CHARACTERS = 300
_SHORT_LINES = 6


@dataclass(frozen=True)
class Excerpt:
    text: str
    cut: bool

    @property
    def short(self) -> bool:
        """Whether it can be shown unfolded."""
        return len(self.text) <= _SHORT_CHARACTERS and self.text.count("\n") < _SHORT_LINES


def excerpt(value: JsonValue, limit: int) -> Excerpt:
    """Text as it is, and anything else as JSON, of which no more is made than will be shown."""
    encoder = json.JSONEncoder(indent=2, ensure_ascii=False)
    text = ""
    for piece in [value] if isinstance(value, str) else encoder.iterencode(value):
        text += piece[: limit + 1]
        if len(text) > limit:
            return Excerpt(text[:limit], cut=True)
    return Excerpt(text, cut=False)
