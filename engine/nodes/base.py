"""What every node type has, and what entering one can lead to."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, ClassVar

from pydantic import Field, JsonValue, field_validator

from sayso.engine.config import Config
from sayso.engine.errors import Problem
from sayso.engine.state import Question, Run
from sayso.engine.status import RunStatus
from sayso.engine.templates import Scope
from sayso.engine.values import Document, Text

ERROR = "error"


@dataclass(frozen=True)
class Visit:
    """What a node may read when it is entered."""

    run: Run
    scope: Scope
    config: Config


@dataclass(frozen=True)
class Finish:
    """The step is over. Later nodes read `result` as `nodes.ID`."""

    outcome: str
    result: dict[str, JsonValue] = field(default_factory=dict)

    @classmethod
    def failed(cls, cause: str, **result: JsonValue) -> "Finish":
        return cls(ERROR, {**result, "error": cause})


@dataclass(frozen=True)
class Ask:
    question: Question


@dataclass(frozen=True)
class Call:
    connection: str
    method: str
    path: str
    body: JsonValue
    retry_for: timedelta


@dataclass(frozen=True)
class Sleep:
    duration: timedelta


@dataclass(frozen=True)
class EndRun:
    status: RunStatus
    output: JsonValue


Entry = Finish | Ask | Call | Sleep | EndRun


class Node(Document):
    type: str
    next: dict[str, Text] = Field(default_factory=dict)

    outcomes: ClassVar[tuple[str, ...]] = ()
    successes: ClassVar[tuple[str, ...]] = ()
    """The outcomes that end a run as succeeded if they have no edge."""

    @field_validator("next", mode="before")
    @classmethod
    def _one_edge_is_for_success(cls, value: Any) -> Any:
        if not cls.outcomes:
            raise ValueError("nothing can follow this node")
        if not isinstance(value, str):
            return value
        if len(cls.successes) > 1:
            raise ValueError(f"should give a node for each outcome: {', '.join(cls.successes)}")
        return dict.fromkeys(cls.successes, value)

    @property
    def possible_successes(self) -> tuple[str, ...]:
        return self.successes

    def problems(self, config: Config) -> Iterator[Problem]:
        """All that can be known to be wrong before a run, apart from the edges."""
        raise NotImplementedError

    def enter(self, visit: Visit) -> Entry:
        """Raises `Invalid` to fail the node."""
        raise NotImplementedError
