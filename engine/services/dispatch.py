"""Turns effects into deliveries and calls, each with its job, in the caller's transaction.

The caller holds the lock of the run concerned.
"""

from dataclasses import replace
from datetime import timedelta

from sayso.engine.durations import parse_duration
from sayso.engine.effects import Delivery, Effect, OutgoingCall, RunCancelled, TaskAsked, TaskEnded
from sayso.engine.jobs.job import Job, JobKind, Priority
from sayso.engine.nodes.webhook import RETRY_FOR
from sayso.engine.ports import MessageRef
from sayso.engine.resources import TaskResource
from sayso.engine.services.context import Context, new_id
from sayso.engine.state import RunState, Task
from sayso.engine.status import CallState, DeliveryState
from sayso.engine.store import outbox
from sayso.engine.store.database import Transaction
from sayso.engine.store.outbox import Work

CHECK_AFTER = timedelta(seconds=30)


def job_for(work: Delivery | OutgoingCall) -> Job:
    if isinstance(work, OutgoingCall):
        return Job(JobKind.CALL, work.id, work.job_number, f"connection:{work.connection}")
    priority = Priority.CLOSE if work.message else Priority.POST
    destination = f"{work.platform}:{work.address}"
    return Job(JobKind.DELIVER, work.id, work.job_number, destination, priority)


class Dispatch:
    def __init__(self, context: Context) -> None:
        self._context = context

    def apply(self, tx: Transaction, state: RunState, effect: Effect) -> None:
        match effect:
            case TaskAsked(task_id):
                self._post(tx, state.tasks[task_id])
            case TaskEnded(task_id):
                self._close(tx, state.tasks[task_id])
                self._call_back(tx, state.tasks[task_id])
            case OutgoingCall():
                outbox.add(tx, self._with_job(tx, effect))
            case RunCancelled():
                for call in outbox.calls(tx, state.run.id):
                    if call.step is not None and call.state is CallState.QUEUED:
                        outbox.save(tx, replace(call, state=CallState.DROPPED, due_at=None))

    def schedule(self, tx: Transaction, work: Work, delay: float = 0) -> None:
        """Save a record with a new job, which replaces any that it had."""
        outbox.save(tx, self._with_job(tx, work, delay))

    def refresh(self, tx: Transaction, delivery: Delivery, delay: float = 0) -> None:
        """Have a copy brought up to date, whatever it is believed to show."""
        state = DeliveryState.POSTED if delivery.message else DeliveryState.QUEUED
        state = state if delivery.state is DeliveryState.FAILED else delivery.state
        wanted = delivery.wanted + 1
        self.schedule(tx, replace(delivery, state=state, wanted=wanted, attempts=0), delay)

    def holder(self, tx: Transaction, delivery: Delivery, message: MessageRef) -> Delivery:
        """The delivery that looks after a message which came from `delivery`.

        A post whose reply was lost leaves a second copy in the channel, which gets its own.
        """
        if known := outbox.delivery_of(tx, delivery.platform, message):
            return known
        found = replace(
            delivery,
            state=DeliveryState.POSTED,
            error=None,
            message_id=message.id,
            message_extra=dict(message.extra),
            shown=0,
            posting_since=None,
        )
        if delivery.message is None:
            outbox.save(tx, found)
            return found
        position = len(outbox.deliveries(tx, [delivery.task_id]))
        twin = replace(found, id=new_id(), position=position, job_number=0, due_at=None)
        outbox.add(tx, twin)
        return twin

    def _with_job(self, tx: Transaction, work: Work, delay: float = 0) -> Work:
        due_at = self._context.clock() + timedelta(seconds=delay) + CHECK_AFTER
        work = replace(work, job_number=work.job_number + 1, due_at=due_at)
        self._context.queue.enqueue(tx, job_for(work), delay)
        return work

    def _post(self, tx: Transaction, task: Task) -> None:
        for position, channel in enumerate(task.question.channels):
            to = self._context.config.destination(channel)
            assert to is not None
            delivery = Delivery(
                new_id(), task.run_id, task.id, position, channel, to.platform, to.address
            )
            outbox.add(tx, self._with_job(tx, delivery))

    def _close(self, tx: Transaction, task: Task) -> None:
        for delivery in outbox.deliveries(tx, [task.id]):
            if delivery.message or delivery.posting_since:
                self.refresh(tx, delivery)
            elif delivery.state is DeliveryState.QUEUED:
                unneeded = replace(delivery, state=DeliveryState.CLOSED, error=None, due_at=None)
                outbox.save(tx, unneeded)

    def _call_back(self, tx: Transaction, task: Task) -> None:
        if task.question.callback is None:
            return
        now = self._context.clock()
        body = TaskResource.of(task, outbox.deliveries(tx, [task.id]), self._context.public_url)
        call = OutgoingCall(
            id=new_id(),
            run_id=task.run_id,
            step=None,
            task_id=task.id,
            connection=task.question.callback,
            method="POST",
            path="",
            body=body.model_dump(mode="json"),
            created_at=now,
            give_up_at=now + parse_duration(RETRY_FOR),
        )
        outbox.add(tx, self._with_job(tx, call))
