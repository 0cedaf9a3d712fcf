"""What a delivery's message should show now."""

from sayso.engine.effects import Delivery
from sayso.engine.ports import MessageRef, View
from sayso.engine.rights import may_see_task
from sayso.engine.services.context import Context
from sayso.engine.step_view import MAX_LINES, REPORTED, view_step
from sayso.engine.store import history, outbox, runs
from sayso.engine.store.database import Transaction
from sayso.engine.view import view_task, withdrawn


def view_of(context: Context, tx: Transaction, delivery: Delivery) -> View | None:
    """None if it is a message of a thread, and is not to be sent as things stand."""
    if delivery.extension and delivery.subject:
        if delivery.is_reply and not thread_of(tx, delivery):
            return None
        return context.extensions[delivery.extension].view(tx, delivery.subject, delivery.position)
    if delivery.task_id is None:
        assert delivery.run_id is not None
        assert delivery.step is not None
        state = runs.load(tx, delivery.run_id)
        assert state is not None
        events = history.latest_of_step(tx, state.run.id, delivery.step, REPORTED, MAX_LINES)
        return view_step(state, state.step(delivery.step), events, context.public_url)
    task = runs.task(tx, delivery.task_id)
    assert task is not None
    view, directory = view_task(task, context.public_url), context.config.directory
    if delivery.person and not may_see_task(task, directory.record(delivery.person), directory):
        return withdrawn(view, context.clock())
    return view


def thread_of(tx: Transaction, delivery: Delivery) -> MessageRef | None:
    """The message beneath which a reply goes, while that is there."""
    if not (delivery.is_reply and delivery.thread_id):
        return None
    head = outbox.get(tx, Delivery, delivery.thread_id)
    return head.message if head and head.address == delivery.address else None
