"""Deliveries, notes, calls and actions: the records that jobs work from."""

from collections.abc import Iterable
from datetime import datetime
from typing import TypeVar

import sqlalchemy as sa

from sayso.engine.effects import Action, Delivery, Note, OutgoingCall
from sayso.engine.ports import MessageRef
from sayso.engine.status import CallState
from sayso.engine.store.database import Transaction
from sayso.engine.store.tables import ACTIONS, CALLS, DELIVERIES, NOTES, RUNS

Work = TypeVar("Work", Delivery, Note, OutgoingCall, Action)
_TABLES = {Delivery: DELIVERIES, Note: NOTES, OutgoingCall: CALLS, Action: ACTIONS}


def add(tx: Transaction, work: Work) -> None:
    tx.connection.execute(_TABLES[type(work)].insert(), vars(work))


def save(tx: Transaction, work: Work) -> None:
    table = _TABLES[type(work)]
    tx.connection.execute(table.update().where(table.c.id == work.id), vars(work))


def get(tx: Transaction, kind: type[Work], work_id: str) -> Work | None:
    table = _TABLES[kind]
    return tx.first(kind, sa.select(table).where(table.c.id == work_id))


def locked(tx: Transaction, kind: type[Work], work_id: str) -> Work | None:
    """Lock the run that owns a record, and only then read the record."""
    table = _TABLES[kind]
    owner = sa.select(table.c.run_id).where(table.c.id == work_id).scalar_subquery()
    tx.connection.execute(sa.select(RUNS.c.id).where(RUNS.c.id == owner).with_for_update())
    return get(tx, kind, work_id)


def due(tx: Transaction, kind: type[Work], now: datetime, limit: int) -> list[Work]:
    table = _TABLES[kind]
    query = sa.select(table).where(table.c.due_at <= now).order_by(table.c.due_at)
    return tx.fetch(kind, query.limit(limit))


def deliveries(tx: Transaction, task_ids: Iterable[str]) -> list[Delivery]:
    query = sa.select(DELIVERIES).where(DELIVERIES.c.task_id.in_(task_ids))
    return tx.fetch(Delivery, query.order_by(DELIVERIES.c.position))


def progress_copies(tx: Transaction, run_id: str, step: int) -> list[Delivery]:
    return tx.fetch(Delivery, sa.select(DELIVERIES).filter_by(run_id=run_id, step=step))


def delivery_of(tx: Transaction, platform: str, message: MessageRef) -> Delivery | None:
    query = sa.select(DELIVERIES).filter_by(
        platform=platform, address=message.address, message_id=message.id
    )
    return tx.first(Delivery, query)


def unsent_notes(tx: Transaction, task_id: str) -> list[Note]:
    unsent = (NOTES.c.task_id == task_id) & NOTES.c.due_at.is_not(None)
    return tx.fetch(Note, sa.select(NOTES).where(unsent))


def calls(tx: Transaction, run_id: str) -> list[OutgoingCall]:
    query = sa.select(CALLS).where(CALLS.c.run_id == run_id).order_by(CALLS.c.created_at)
    return tx.fetch(OutgoingCall, query)


def queued_actions(tx: Transaction, run_id: str) -> list[Action]:
    query = sa.select(ACTIONS).filter_by(run_id=run_id, state=CallState.QUEUED)
    return tx.fetch(Action, query.order_by(ACTIONS.c.created_at))
