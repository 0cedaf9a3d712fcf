"""All that can happen to a run or a task. Each command adds to a `Progress`, and does no I/O."""

from contextlib import suppress
from dataclasses import dataclass, replace

from sayso.engine import policy
from sayso.engine.effects import RunCancelled, TaskEnded
from sayso.engine.errors import Conflict, Forbidden, SaysoError
from sayso.engine.nodes.human import HumanNode
from sayso.engine.ports import Account, Standing
from sayso.engine.progress import Progress
from sayso.engine.state import Cancellation, Question, Task, Vote
from sayso.engine.status import Outcome, RunStatus, StepStatus, TaskStatus
from sayso.engine.view import ending

ASK_NODE = "ask"
ALREADY_RESOLVED = "already_resolved"


@dataclass(frozen=True)
class Origin:
    """Who gave a command, and by which route."""

    who: str | Account
    via: str
    source_id: str | None = None


def start(progress: Progress, node_id: str) -> None:
    progress.record("run_started", actor=progress.state.run.started_by)
    progress.advance(node_id)


def ask(progress: Progress, question: Question) -> Task:
    """Make a run of one question. Raises `Invalid` if nobody could approve it."""
    progress.record("run_started", actor=progress.state.run.started_by)
    return progress.ask(progress.open_step(ASK_NODE), question)


def answer(
    progress: Progress, task_id: str, origin: Origin, outcome: Outcome, comment: str | None
) -> SaysoError | None:
    """Returns a refusal rather than raising it, since it must be saved to the history."""
    expire_overdue(progress)
    task, directory = progress.state.tasks[task_id], progress.world.config.directory
    comment = (comment or "").strip() or None
    who = origin.who
    try:
        if not task.pending:
            raise already_resolved(task)
        person = who if isinstance(who, str) else policy.identify(who, task, directory)
        guest = isinstance(who, Account) and who.standing is Standing.GUEST
        grounds = policy.permit_answer(task, person, outcome, directory, guest=guest)
    except (Conflict, Forbidden) as refusal:
        progress.record(
            "refused",
            task_id=task_id,
            actor=_name(progress, task, who),
            source_id=origin.source_id,
            via=origin.via,
            outcome=outcome.value,
            comment=comment,
            code=refusal.code,
            reason=str(refusal),
        )
        return refusal
    progress.record(
        "voted",
        task_id=task_id,
        actor=person,
        source_id=origin.source_id,
        via=origin.via,
        outcome=outcome.value,
        comment=comment,
        role=grounds.role,
        override=grounds.override,
    )
    vote = Vote(person, outcome, comment, origin.via, progress.world.now)
    task = _end(progress, replace(task, votes=(*task.votes, vote)), TaskStatus(outcome), person)
    progress.resume(task.step, HumanNode.resume(task))
    return None


def comment(progress: Progress, task_id: str, origin: Origin, text: str) -> None:
    progress.record(
        "commented",
        task_id=task_id,
        actor=_name(progress, progress.state.tasks[task_id], origin.who),
        source_id=origin.source_id,
        via=origin.via,
        comment=text,
    )


def expire_overdue(progress: Progress) -> None:
    """Every command starts with this, so that a late sweep admits no late answer."""
    for task in list(progress.state.tasks.values()):
        if task.pending and task.expires_at <= progress.world.now:
            task = _end(progress, task, TaskStatus.EXPIRED, None)
            progress.resume(task.step, HumanNode.resume(task))


def cancel(progress: Progress, actor: str, via: str, task_id: str | None) -> SaysoError | None:
    """Cancel a run, by itself or through one of its tasks. Returns a refusal, as `answer` does."""
    expire_overdue(progress)
    state = progress.state
    task = state.tasks[task_id] if task_id else None
    if not policy.may_manage((task or state.run).owners, actor, progress.world.config.directory):
        return Forbidden("Only whoever asked, or an admin, can cancel this.")
    if task and not task.pending:
        return already_resolved(task)
    if state.run.status.ended:
        return Conflict(f"This run has already ended: {state.run.status}.", code="already_ended")
    for each in state.tasks.values():
        if each.pending:
            each = replace(each, cancellation=Cancellation(actor, via))
            _end(progress, each, TaskStatus.CANCELLED, actor, via=via)
    for step in state.steps:
        if step.status.open:
            now = progress.world.now
            progress.put_step(replace(step, status=StepStatus.CANCELLED, ended_at=now))
    progress.effects.append(RunCancelled())
    progress.end(RunStatus.CANCELLED, actor=actor)
    return None


def already_resolved(task: Task) -> Conflict:
    end = ending(task)
    assert end is not None
    return Conflict(
        f"This request has already ended, so nothing was changed. {end.sentence}",
        code=ALREADY_RESOLVED,
    )


def _end(
    progress: Progress, task: Task, status: TaskStatus, actor: str | None, **data: str
) -> Task:
    task = replace(task, status=status, resolved_at=progress.world.now)
    progress.put_task(task)
    progress.record(status.value, task_id=task.id, actor=actor, **data)
    progress.effects.append(TaskEnded(task.id))
    return task


def _name(progress: Progress, task: Task, who: str | Account) -> str:
    """For the history. An account that leads to no person is never shown by its claimed address."""
    if isinstance(who, str):
        return who
    with suppress(Forbidden):
        return policy.identify(who, task, progress.world.config.directory)
    return f"{who.platform}:{who.id}"
