"""Durations as people write them: 90s, 15m, 72h, 3d, 1h30m, or ISO 8601."""

import re
from datetime import timedelta
from functools import lru_cache
from typing import Annotated

from pydantic import BeforeValidator, TypeAdapter, ValidationError, WithJsonSchema

LONGEST = timedelta(days=366)
LONGEST_AGE = timedelta(days=36500)

_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_PART = r"([0-9]{1,9}(?:\.[0-9]{1,9})?) ?([dhms]) ?"
_ISO = TypeAdapter(timedelta)
_FORMS = "write it as 90s, 15m, 72h, 3d or 1h30m"


@lru_cache(maxsize=256)
def parse_duration(text: str, longest: timedelta = LONGEST) -> timedelta:
    """Raises ValueError, with the forms that are understood."""
    if re.fullmatch(r"[0-9.]+", text):
        raise ValueError(f"a bare number has no unit; {_FORMS}")
    if re.fullmatch(f"(?:{_PART}){{1,4}}", text):
        seconds = sum(float(count) * _SECONDS[unit] for count, unit in re.findall(_PART, text))
    else:
        seconds = _iso_seconds(text)
    if seconds < 1:
        raise ValueError("must be at least 1s")
    if seconds > longest.total_seconds():
        raise ValueError(f"must be at most {longest.days}d")
    return timedelta(seconds=seconds)


def _iso_seconds(text: str) -> float:
    try:
        # pydantic also reads "1:30", which is minutes to some people and hours to others.
        if text.startswith("P"):
            return _ISO.validate_python(text).total_seconds()
    except ValidationError:
        pass
    raise ValueError(f"{text[:40]!r} is not a duration; {_FORMS}")


def _checked(value: object, longest: timedelta = LONGEST) -> str:
    text = str(value).strip()
    parse_duration(text, longest)
    return text


_DESCRIBED = WithJsonSchema({"type": "string", "pattern": rf"^\s*(P.+|({_PART}){{1,4}})\s*$"})

Duration = Annotated[str, BeforeValidator(_checked), _DESCRIBED]


def _age(value: object) -> str:
    text = _checked(value, LONGEST_AGE)
    if parse_duration(text, LONGEST_AGE) < timedelta(days=1):
        raise ValueError("must be at least 1d; m is minutes, so write six months as 180d")
    return text


Age = Annotated[str, BeforeValidator(_age)]
