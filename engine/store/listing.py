"""Lists of tasks, paged by position so that a page stays right while tasks come and go."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

import sqlalchemy as sa

from sayso.engine.errors import InvalidFields
from sayso.engine.state import Task
from sayso.engine.status import TaskStatus
from sayso.engine.store.database import Transaction
from sayso.engine.store.runs import APPROVER
from sayso.engine.store.tables import PARTICIPANTS, TASKS

Select = sa.Select[*tuple[Any, ...]]

MAX_COUNT = 1000
MAX_SEARCH_WORDS = 10


class Order(StrEnum):
    NEWEST = "newest"
    OLDEST = "oldest"
    EXPIRING = "expiring"
    LAST_ENDED = "last_ended"


_ORDERS = {
    Order.NEWEST: (TASKS.c.created_at, True),
    Order.OLDEST: (TASKS.c.created_at, False),
    Order.EXPIRING: (TASKS.c.expires_at, False),
    Order.LAST_ENDED: (TASKS.c.resolved_at, True),
}


@dataclass(frozen=True)
class TaskQuery:
    statuses: Collection[TaskStatus] = ()
    """Empty means any."""
    workflow: str | None = None
    search: str = ""
    """Words that must all occur, in any case, in the question, its ids or who asked."""
    as_approver: bool = False
    """Only tasks that name the viewer, or one of their roles, as an approver."""
    order: Order = Order.NEWEST
    limit: int = 50
    cursor: str | None = None


@dataclass(frozen=True)
class Viewer:
    names: Collection[str]
    sees_all: bool
    workflows: Collection[str] | None = None
    """Those to which their token is confined, if it is."""


def page(tx: Transaction, viewer: Viewer, query: TaskQuery) -> tuple[list[Task], str | None]:
    column, descending = _ORDERS[query.order]
    select = _matching(sa.select(TASKS), viewer, query).where(column.is_not(None))
    if query.cursor:
        position, last = sa.tuple_(column, TASKS.c.id), _read_cursor(query.cursor)
        select = select.where(position < last if descending else position > last)
    keys = (column.desc(), TASKS.c.id.desc()) if descending else (column, TASKS.c.id)
    tasks = tx.fetch(Task, select.order_by(*keys).limit(query.limit + 1))
    if len(tasks) <= query.limit:
        return tasks, None
    tasks.pop()
    cursor = f"{getattr(tasks[-1], column.name).isoformat()} {tasks[-1].id}"
    return tasks, urlsafe_b64encode(cursor.encode()).decode().rstrip("=")


def count(tx: Transaction, viewer: Viewer, query: TaskQuery) -> int:
    """Stops at `MAX_COUNT`, so that a long list costs no more than a short one."""
    found = _matching(sa.select(TASKS.c.id), viewer, query).limit(MAX_COUNT).subquery()
    return tx.connection.execute(sa.select(sa.func.count()).select_from(found)).scalar_one()


def _matching(select: Select, viewer: Viewer, query: TaskQuery) -> Select:
    if query.as_approver or not viewer.sees_all:
        listed = sa.select(PARTICIPANTS.c.task_id).where(PARTICIPANTS.c.name.in_(viewer.names))
        if query.as_approver:
            listed = listed.where(PARTICIPANTS.c.part == APPROVER)
        select = select.where(TASKS.c.id.in_(listed))
    if viewer.workflows is not None:
        select = select.where(TASKS.c.workflow.in_(viewer.workflows))
    if query.statuses:
        select = select.where(TASKS.c.status.in_(query.statuses))
    if query.workflow:
        select = select.where(TASKS.c.workflow == query.workflow)
    for word in query.search.casefold().split()[:MAX_SEARCH_WORDS]:
        select = select.where(TASKS.c.search_text.contains(word[:200], autoescape=True))
    return select


def _read_cursor(cursor: str) -> tuple[datetime, str]:
    try:
        at, task_id = urlsafe_b64decode(cursor + "==").decode().split(" ")
        return datetime.fromisoformat(at).astimezone(UTC), task_id
    except (ValueError, OverflowError):
        raise InvalidFields.at("cursor", "is not one that a list gave") from None
