"""Tells observers what came of an attempt at a delivery."""

from datetime import datetime

from sayso.engine.effects import Delivery
from sayso.engine.observers import AttemptFailed, MessageShown
from sayso.engine.status import DeliveryState, TaskStatus
from sayso.engine.step_view import StepView
from sayso.engine.store import figures
from sayso.engine.store.database import Transaction
from sayso.engine.view import TaskView

# A copy that an escalation adds is late only from then on.
_ASKINGS = ("asked", "escalated", "reassigned", "delegated")
_ENDINGS = tuple(status.value for status in TaskStatus if status is not TaskStatus.PENDING)


def announce_failure(tx: Transaction, delivery: Delivery) -> None:
    tx.observers.deliveries.announce(tx.after_commit, AttemptFailed(delivery.platform))


def announce_shown(
    tx: Transaction, before: Delivery, view: TaskView | StepView, now: datetime
) -> None:
    """`before` is the delivery as it was until its message came to show `view`."""
    topic = tx.observers.deliveries
    shown_already = before.state is DeliveryState.CLOSED if view.ending else before.shown > 0
    if not topic.listeners or before.task_id is None or shown_already:
        return
    # The history is asked for the time, since a copy that is withdrawn shows an end of its own.
    if since := figures.latest_event(tx, before.task_id, _ENDINGS if view.ending else _ASKINGS):
        shown = MessageShown(before.platform, "ended" if view.ending else "asked", now - since)
        topic.announce(tx.after_commit, shown)
