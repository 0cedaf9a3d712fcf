"""Executions, and the receipts for their repairs."""

import sqlalchemy as sa

from sayso.engine.store.database import Transaction
from sayso.engine.store.ticket_tables import EXECUTIONS, REPAIRS, TICKETS
from sayso.engine.tickets.state import Execution, Repair


def ticket_of(tx: Transaction, execution_id: str) -> str | None:
    query = sa.select(EXECUTIONS.c.ticket_id).filter_by(id=execution_id)
    return next(iter(tx.connection.scalars(query)), None)


def of_ticket(tx: Transaction, ticket_id: str) -> list[Execution]:
    query = sa.select(EXECUTIONS).filter_by(ticket_id=ticket_id)
    return tx.fetch(Execution, query.order_by(EXECUTIONS.c.created_at))


def summaries_of_children(tx: Transaction, ticket_id: str) -> dict[str, str | None]:
    query = sa.select(TICKETS.c.id, EXECUTIONS.c.summary).where(
        TICKETS.c.parent_id == ticket_id, EXECUTIONS.c.id == TICKETS.c.execution_id
    )
    return {row.id: row.summary for row in tx.connection.execute(query)}


def save(tx: Transaction, execution: Execution) -> None:
    tx.upsert(EXECUTIONS, vars(execution))


def repairs(tx: Transaction, execution_id: str) -> list[Repair]:
    query = sa.select(REPAIRS).filter_by(execution_id=execution_id)
    return tx.fetch(Repair, query.order_by(REPAIRS.c.checkpoint_version))


def add_repair(tx: Transaction, repair: Repair) -> None:
    tx.insert(REPAIRS, vars(repair))
