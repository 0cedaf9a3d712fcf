"""Notices: that a task to which a person subscribed began to wait."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from sayso.engine.state import Task
from sayso.engine.status import TaskStatus
from sayso.engine.store.database import Transaction
from sayso.engine.store.tables import NOTICES, TASKS

KEPT_IN_VIEW = 100


@dataclass(frozen=True)
class Notice:
    task: Task
    at: datetime
    seen: bool


def add(tx: Transaction, person: str, task_id: str, now: datetime) -> bool:
    """False if they already have one for this task."""
    row = {"person": person, "task_id": task_id, "created_at": now, "seen": False}
    return tx.insert_if_new(NOTICES, row)


def latest(tx: Transaction, names: Collection[str]) -> list[Notice]:
    query = sa.select(NOTICES).where(NOTICES.c.person.in_(names))
    query = query.order_by(NOTICES.c.created_at.desc()).limit(KEPT_IN_VIEW)
    rows = tx.connection.execute(query).all()
    found = tx.fetch(Task, sa.select(TASKS).where(TASKS.c.id.in_([row.task_id for row in rows])))
    tasks = {task.id: task for task in found}
    return [Notice(tasks[row.task_id], row.created_at, row.seen) for row in rows]


def unseen(tx: Transaction, names: Collection[str]) -> list[Task]:
    """The tasks that still wait, and at most `KEPT_IN_VIEW` of them."""
    theirs = sa.select(NOTICES.c.task_id).where(NOTICES.c.person.in_(names), ~NOTICES.c.seen)
    query = sa.select(TASKS).where(TASKS.c.id.in_(theirs), TASKS.c.status == TaskStatus.PENDING)
    return tx.fetch(Task, query.limit(KEPT_IN_VIEW))


def mark_seen(tx: Transaction, names: Collection[str]) -> None:
    theirs = NOTICES.c.person.in_(names) & ~NOTICES.c.seen
    tx.connection.execute(NOTICES.update().where(theirs).values(seen=True))
