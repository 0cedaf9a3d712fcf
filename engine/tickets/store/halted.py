"""The tickets whose assignee's work has stopped or failed, which their status does not show."""

import sqlalchemy as sa

from sayso.engine.store.database import Transaction
from sayso.engine.store.ticket_tables import EXECUTIONS, TICKETS
from sayso.engine.tickets.status import ExecutionStatus, Status


def in_project(tx: Transaction, project: str) -> dict[str, ExecutionStatus]:
    """By the ticket's id. Finished tickets and direct chats are left out."""
    query = sa.select(TICKETS.c.id, EXECUTIONS.c.status).where(
        TICKETS.c.project == project,
        TICKETS.c.status.in_([status for status in Status if not status.finished]),
        TICKETS.c.chat_of.is_(None),
        EXECUTIONS.c.id == TICKETS.c.execution_id,
        EXECUTIONS.c.status.in_([status for status in ExecutionStatus if status.halted]),
    )
    return {row.id: ExecutionStatus(row.status) for row in tx.connection.execute(query)}
