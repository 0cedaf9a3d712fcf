"""Loads and saves a run with its steps and tasks."""

from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from sayso.engine.state import Run, RunState, Step, Task
from sayso.engine.status import TaskStatus
from sayso.engine.store.database import Transaction
from sayso.engine.store.tables import PARTICIPANTS, RUNS, STEPS, TASKS

APPROVER = "approver"


@dataclass(frozen=True)
class Receipt:
    """The run that an idempotency key has already started."""

    id: str
    request_digest: str


def lock(tx: Transaction, run_id: str) -> None:
    """The run's row guards all that it owns. On SQLite the write transaction does."""
    tx.connection.execute(sa.select(RUNS.c.id).where(RUNS.c.id == run_id).with_for_update())


def load(tx: Transaction, run_id: str) -> RunState | None:
    run = tx.first(Run, sa.select(RUNS).where(RUNS.c.id == run_id))
    if run is None:
        return None
    steps = sa.select(STEPS).where(STEPS.c.run_id == run_id).order_by(STEPS.c.number)
    tasks = (
        sa.select(TASKS).where(TASKS.c.run_id == run_id).order_by(TASKS.c.position, TASKS.c.step)
    )
    return RunState(run, tuple(tx.fetch(Step, steps)), {t.id: t for t in tx.fetch(Task, tasks)})


def task(tx: Transaction, task_id: str) -> Task | None:
    return tx.first(Task, sa.select(TASKS).where(TASKS.c.id == task_id))


def run_of_task(tx: Transaction, task_id: str) -> str | None:
    run_id: str | None = tx.connection.scalar(
        sa.select(TASKS.c.run_id).where(TASKS.c.id == task_id)
    )
    return run_id


def rivals(tx: Transaction, newer: Task, run: Run) -> list[Task]:
    """The pending tasks of other runs that share this one's supersede key and source."""
    if newer.supersede_key is None:
        return []
    # Two that are asked at once would otherwise each miss the other.
    tx.take_turns(newer.supersede_key)
    same_key = (TASKS.c.supersede_key == newer.supersede_key) & (TASKS.c.run_id != newer.run_id)
    query = sa.select(TASKS).join(RUNS).where(same_key, RUNS.c.token_id == run.token_id)
    return tx.fetch(Task, query.order_by(TASKS.c.run_id))


def overdue(tx: Transaction, now: datetime, limit: int) -> set[str]:
    """The ids of runs that time alone has work for."""
    found: set[str] = set()
    for table in (TASKS, STEPS):
        query = sa.select(table.c.run_id).where(table.c.due_at <= now).order_by(table.c.due_at)
        found.update(tx.connection.scalars(query.limit(limit)))
    return found


def short_of_quorum(tx: Transaction) -> list[str]:
    """The ids of runs whose pending tasks have votes."""
    waiting = (TASKS.c.status == TaskStatus.PENDING) & (TASKS.c.votes != [])
    return list(tx.connection.scalars(sa.select(TASKS.c.run_id).where(waiting).distinct()))


def create(tx: Transaction, run: Run, key: str | None, digest: str) -> Receipt | None:
    """Insert a run, unless its starter has used this key before."""
    request = {"idempotency_key": key, "request_digest": digest if key else None}
    if tx.insert_if_new(RUNS, vars(run) | request):
        return None
    earlier = (RUNS.c.started_by == run.started_by) & (RUNS.c.idempotency_key == key)
    return tx.first(Receipt, sa.select(RUNS.c.id, RUNS.c.request_digest).where(earlier))


def save(tx: Transaction, before: RunState, after: RunState) -> None:
    execute, run_id = tx.connection.execute, after.run.id
    if changes := _changes(before.run, after.run):
        execute(RUNS.update().where(RUNS.c.id == run_id), changes)
    for old_step, step in zip(before.steps, after.steps, strict=False):
        if changes := _changes(old_step, step):
            this_step = (STEPS.c.run_id == run_id) & (STEPS.c.number == step.number)
            execute(STEPS.update().where(this_step), changes)
    if new_steps := after.steps[len(before.steps) :]:
        execute(STEPS.insert(), [vars(step) for step in new_steps])
    for each in after.tasks.values():
        _save_task(tx, before.tasks.get(each.id), each)


def _save_task(tx: Transaction, before: Task | None, after: Task) -> None:
    if before is after:
        return
    execute = tx.connection.execute
    live = {"due_at": after.due_at, "supersede_key": after.supersede_key if after.pending else None}
    if before is None:
        fixed = {"title": after.question.title, "search_text": _search_text(after)}
        execute(TASKS.insert(), vars(after) | live | fixed)
    else:
        execute(TASKS.update().where(TASKS.c.id == after.id), _changes(before, after) | live)
    were, are = _participants(before) if before else set(), _participants(after)
    for name, part in were - are:
        execute(PARTICIPANTS.delete().filter_by(name=name, part=part, task_id=after.id))
    if rows := [{"name": name, "part": part, "task_id": after.id} for name, part in are - were]:
        execute(PARTICIPANTS.insert(), rows)


def _changes(before: object, after: object) -> dict[str, object]:
    return {key: value for key, value in vars(after).items() if value is not getattr(before, key)}


def _participants(task: Task) -> set[tuple[str, str]]:
    return {
        *((name, "owner") for name in task.owners),
        *((name, APPROVER) for name in task.question.approvers or ()),
        *((handover.taker, APPROVER) for handover in task.handovers),
        *((vote.person, "voter") for vote in task.votes),
        *((name, "voter") for name in task.lapsed_voters),
    }


def _search_text(task: Task) -> str:
    # Folded here, because SQLite and PostgreSQL disagree about the case of non-ASCII letters.
    question = task.question
    words = [
        *(question.title, question.body, *question.facts, *question.facts.values()),
        *(task.id, task.run_id, task.workflow or "", task.node_id, *task.owners),
    ]
    return "\n".join(words).casefold()
