"""Releases: numbered copies of a workflow that never change."""

import json
from datetime import datetime

import sqlalchemy as sa

from sayso.engine.store.database import Transaction
from sayso.engine.store.tables import RELEASES
from sayso.engine.workflow import Workflow
from sayso.engine.workflow_files import WorkflowFile


def publish(tx: Transaction, file: WorkflowFile, now: datetime) -> int:
    """Return the number of the release that the file is. Comments and layout are not changes."""
    name, definition = file.workflow.name, file.workflow.definition()
    newest = sa.select(RELEASES).where(RELEASES.c.workflow == name).order_by(sa.desc("number"))
    while True:
        latest = tx.connection.execute(newest.limit(1)).first()
        # Compared as text, because the order of keys is the order in which facts are shown.
        if latest and json.dumps(latest.definition) == json.dumps(definition):
            return int(latest.number)
        number = latest.number + 1 if latest else 1
        row = {"workflow": name, "number": number, "definition": definition}
        if tx.insert_if_new(RELEASES, row | {"source": file.source, "created_at": now}):
            return number


def load(tx: Transaction, name: str, number: int) -> Workflow:
    this_release = (RELEASES.c.workflow == name) & (RELEASES.c.number == number)
    return Workflow.parse(
        tx.connection.scalar(sa.select(RELEASES.c.definition).where(this_release))
    )


def names(tx: Transaction) -> list[str]:
    query = sa.select(RELEASES.c.workflow).distinct()
    return sorted(tx.connection.scalars(query))
