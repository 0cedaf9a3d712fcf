"""The history, which is only ever appended to."""

from collections.abc import Sequence

import sqlalchemy as sa

from sayso.engine.state import Event
from sayso.engine.store.database import Transaction
from sayso.engine.store.tables import EVENTS


def append(tx: Transaction, events: Sequence[Event]) -> None:
    if events:
        tx.connection.execute(EVENTS.insert(), [vars(event) for event in events])


def of_task(
    tx: Transaction, task_id: str, *, skip: int = 0, limit: int | None = None
) -> list[Event]:
    """Oldest first. A task's events are written under its run's lock, so positions are stable."""
    query = sa.select(EVENTS).where(EVENTS.c.task_id == task_id).order_by(EVENTS.c.id)
    return tx.fetch(Event, query.offset(skip).limit(limit))


def of_run(tx: Transaction, run_id: str) -> list[Event]:
    return tx.fetch(Event, sa.select(EVENTS).where(EVENTS.c.run_id == run_id).order_by(EVENTS.c.id))


def caused_by(tx: Transaction, source_id: str) -> Event | None:
    return tx.first(Event, sa.select(EVENTS).where(EVENTS.c.source_id == source_id))
