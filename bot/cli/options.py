"""Reads the values of options. A mistake here is a usage error."""

import json
from collections.abc import Iterable
from typing import Any, TextIO

import typer

from sayso.engine.durations import parse_duration

_MORE_THAN_ANY_BODY = 2**17


def pairs(option: str, given: Iterable[str] | None, *, typed: bool = False) -> dict[str, Any]:
    """KEY=TEXT and, if `typed`, KEY:=JSON. Text is never guessed at, so 1.10 stays 1.10."""
    found: dict[str, Any] = {}
    for pair in given or ():
        key, equals, text = pair.partition("=")
        value: Any = text
        if typed and equals and key.endswith(":"):
            key, value = key.removesuffix(":"), _json(option, text)
        key = key.strip()
        if not (equals and key):
            raise typer.BadParameter(f"{pair!r} should be KEY=VALUE", param_hint=option)
        if key in found:
            raise typer.BadParameter(f"{key!r} is given twice", param_hint=option)
        found[key] = value
    return found


def duration(text: str | None) -> str | None:
    try:
        if text is not None:
            parse_duration(text.strip())
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None
    return text


def body(text: str | None, file: TextIO | None) -> str | None:
    if file is None:
        return text
    if text is not None:
        raise typer.BadParameter("give this or --body, not both", param_hint="--body-file")
    try:
        return file.read(_MORE_THAN_ANY_BODY)
    except UnicodeDecodeError:
        cause = f"{file.name} is not UTF-8 text; save it as UTF-8"
        raise typer.BadParameter(cause, param_hint="--body-file") from None


def _json(option: str, text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise typer.BadParameter(f"{text[:60]!r} is not JSON", param_hint=option) from None
