"""Runs, steps and tasks as plain values. The rules take these and return new ones."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from pydantic import JsonValue

from sayso.engine.durations import parse_duration
from sayso.engine.forms import FormField, Option
from sayso.engine.status import Outcome, QuestionKind, RunStatus, StepStatus, TaskStatus


@dataclass(frozen=True)
class Escalation:
    after: str
    approvers: list[str]
    channels: list[str]


@dataclass(frozen=True)
class Question:
    """What a task asks and of whom, with every default filled in."""

    title: str
    body: str
    facts: dict[str, str]
    links: dict[str, str]
    channels: list[str]
    approvers: list[str] | None
    """Addresses and role names. None means whoever has the message."""
    requester: str | None
    self_approval: bool
    timeout: str
    callback: str | None
    kind: QuestionKind = QuestionKind.CONFIRM
    options: tuple[Option, ...] = ()
    multiple: bool = False
    fields: tuple[FormField, ...] = ()
    quorum: int = 1
    exclude: tuple[str, ...] = ()
    supersede: str | None = None
    require_reason: bool = False
    remind_every: str | None = None
    escalate: tuple[Escalation, ...] = ()
    """Earliest first."""


@dataclass(frozen=True)
class Vote:
    person: str
    outcome: Outcome
    comment: str | None
    via: str
    at: datetime


@dataclass(frozen=True)
class Cancellation:
    by: str
    via: str
    superseded_by: str | None = None
    """The newer task that took this one's place."""


@dataclass(frozen=True)
class Handover:
    """An approver gave their place on one task to someone else."""

    giver: str
    taker: str


@dataclass(frozen=True)
class Run:
    id: str
    workflow: str | None
    release: int | None
    input: dict[str, JsonValue]
    started_by: str
    """An address, or `agent:NAME`."""
    requester: str | None
    created_at: datetime
    status: RunStatus = RunStatus.RUNNING
    output: JsonValue = None
    error: str | None = None
    ended_at: datetime | None = None
    cancellation: Cancellation | None = None
    """Asked for, and held until a call that must not be cut short is over."""
    token_id: str | None = None
    """The token that asked, for a task asked by itself."""

    @property
    def owners(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (self.started_by, self.requester))))


@dataclass(frozen=True)
class Step:
    """One visit to a node."""

    run_id: str
    number: int
    node_id: str
    scope: str
    """The branch or round that the visit belongs to. Empty for the run itself."""
    status: StepStatus
    started_at: datetime
    outcome: str | None = None
    result: dict[str, JsonValue] | None = None
    ended_at: datetime | None = None
    due_at: datetime | None = None
    """When a `wait` is over. None once the step has ended."""


@dataclass(frozen=True)
class Task:
    id: str
    run_id: str
    step: int
    workflow: str | None
    node_id: str
    question: Question
    asked_by: str
    """Whoever started the run: an address, or `agent:NAME`."""
    owners: list[str]
    """Everyone by whom or for whom it was asked. They may cancel, and the ban applies to them."""
    created_at: datetime
    expires_at: datetime
    status: TaskStatus = TaskStatus.PENDING
    votes: tuple[Vote, ...] = ()
    """Those that count, one for each person."""
    lapsed_voters: tuple[str, ...] = ()
    """People who voted, and then lost the right to."""
    answer: JsonValue = None
    handovers: tuple[Handover, ...] = ()
    escalations_made: int = 0
    reminders_sent: int = 0
    remind_at: datetime | None = None
    cancellation: Cancellation | None = None
    resolved_at: datetime | None = None

    @property
    def pending(self) -> bool:
        return self.status is TaskStatus.PENDING

    @property
    def escalates_at(self) -> datetime | None:
        steps = self.question.escalate[self.escalations_made :]
        return self.created_at + parse_duration(steps[0].after) if steps else None

    @property
    def due_at(self) -> datetime | None:
        """When time alone will next change it."""
        moments = (self.expires_at, self.remind_at, self.escalates_at)
        return min(filter(None, moments)) if self.pending else None

    @property
    def supersede_key(self) -> str | None:
        """Tasks with the same one replace each other."""
        source = f"workflow {self.workflow}" if self.workflow else f"actor {self.asked_by}"
        return self.question.supersede and f"{source} {self.question.supersede}"

    @property
    def deciding_vote(self) -> Vote | None:
        undecided = (TaskStatus.PENDING, TaskStatus.EXPIRED, TaskStatus.CANCELLED)
        return None if self.status in undecided else self.votes[-1]


@dataclass(frozen=True)
class Event:
    """One line of history."""

    type: str
    at: datetime
    run_id: str | None
    """None for what concerns no run, such as a new token."""
    task_id: str | None = None
    actor: str | None = None
    data: Mapping[str, JsonValue] = field(default_factory=dict)
    source_id: str | None = None
    """The platform's id for the click or reply behind it, by which a resend is known."""


@dataclass(frozen=True)
class RunState:
    """A run with all that it owns: the unit that is locked, changed and saved."""

    run: Run
    steps: tuple[Step, ...] = ()
    tasks: Mapping[str, Task] = field(default_factory=dict)
