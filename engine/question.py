"""A question as it is asked, through the API or by a node, and how its defaults are filled in."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, StrictBool, StringConstraints

from sayso.engine.config import Config
from sayso.engine.durations import Duration
from sayso.engine.errors import InvalidFields, Problem, unknown
from sayso.engine.people import unknown_person
from sayso.engine.state import Question
from sayso.engine.urls import WebUrl
from sayso.engine.values import Document, as_text

MAX_APPROVERS = 500


def _scalar_as_text(value: Any) -> Any:
    return as_text(value) if isinstance(value, bool | int | float) else value


def _not_empty(value: Any) -> Any:
    if value == []:
        raise ValueError("cannot be empty; name someone, or leave it out to let anyone answer")
    return value


Title = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300)]
Label = Annotated[str, StringConstraints(min_length=1, max_length=200)]
Fact = Annotated[
    str,
    StringConstraints(max_length=10_000),
    BeforeValidator(_scalar_as_text, json_schema_input_type=str | float | bool),
]
Reference = Annotated[str, StringConstraints(strip_whitespace=True, max_length=320)]


class QuestionSpec(Document):
    """A question for a person. Only `title` is required."""

    title: Title = Field(description="Literal text.")
    body: str | None = Field(None, max_length=100_000, description="Literal text.")
    facts: dict[Label, Fact] | None = Field(
        None, max_length=50, description="Label-to-value pairs, shown in order."
    )
    links: dict[Label, WebUrl] | None = Field(
        None, max_length=10, description="Label-to-URL pairs, http(s) only."
    )
    channels: list[Reference] | None = Field(
        None,
        max_length=50,
        description="Names from the config. Absent: `default_channels`. Empty: the page only.",
    )
    approvers: Annotated[list[Reference] | None, BeforeValidator(_not_empty)] = Field(
        None,
        max_length=MAX_APPROVERS,
        description="E-mail addresses and role names. Absent: whoever has the message.",
    )
    requester: Reference | None = Field(
        None, description="On whose behalf it is asked. Absent: the person whose token asked."
    )
    self_approval: StrictBool | None = Field(
        None, description="Whether the requester, or whoever asked, may approve. Absent: false."
    )
    timeout: Duration | None = Field(
        None, description="Such as `90s`, `4h` or `3d`. Absent: the config's `default_timeout`."
    )
    callback: Reference | None = Field(
        None, description="A connection marked `callback: true`, which gets the ended task."
    )


def unknown_names(keys: Mapping[str, Any], config: Config) -> Iterator[Problem]:
    """Check a question's names against the config. Values of the wrong type are passed over."""
    directory = config.directory
    for index, name in _names(keys.get("channels")):
        if name not in config.channels:
            yield Problem(("channels", index), unknown("channel", name, config.channels))
    for index, name in _names(keys.get("approvers")):
        if name not in config.roles and not directory.find(name):
            cause = unknown_person(name) if "@" in name else unknown("role", name, config.roles)
            yield Problem(("approvers", index), cause)
    if isinstance(requester := keys.get("requester"), str) and not directory.find(requester):
        yield Problem(("requester",), unknown_person(requester))
    if isinstance(callback := keys.get("callback"), str):
        callbacks = [name for name, entry in config.connections.items() if entry.callback]
        if callback not in config.connections:
            yield Problem(("callback",), unknown("callback connection", callback, callbacks))
        elif callback not in callbacks:
            yield Problem(("callback",), f"connection {callback!r} is not marked callback: true")


def resolve(spec: QuestionSpec, config: Config, *, requester: str | None) -> Question:
    """Fill in the defaults. `requester` applies unless the question names its own."""
    if problems := list(unknown_names(dict(spec), config)):
        raise InvalidFields(problems)
    directory = config.directory
    approvers = None
    if spec.approvers is not None:
        names = (n if n in config.roles else directory.record(n) for n in spec.approvers)
        approvers = list(dict.fromkeys(names))
        if len(directory.expand(approvers)) > MAX_APPROVERS:
            raise InvalidFields([Problem(("approvers",), f"more than {MAX_APPROVERS} people")])
    channels = config.default_channels if spec.channels is None else spec.channels
    return Question(
        title=spec.title,
        body=spec.body or "",
        facts=spec.facts or {},
        links=spec.links or {},
        channels=list(dict.fromkeys(channels)),
        approvers=approvers,
        requester=directory.record(spec.requester) if spec.requester else requester,
        self_approval=bool(spec.self_approval),
        timeout=spec.timeout or config.default_timeout,
        callback=spec.callback,
    )


def _names(value: Any) -> list[tuple[int, str]]:
    items = value if isinstance(value, list) else []
    return [(index, name) for index, name in enumerate(items) if isinstance(name, str)]
