"""Cancelling a run, without stranding something that it granted."""

from dataclasses import replace

from sayso.engine import rights
from sayso.engine.commands.ending import already_resolved, end_task
from sayso.engine.commands.timers import catch_up
from sayso.engine.effects import RunCancelled
from sayso.engine.errors import Conflict, Forbidden, SaysoError
from sayso.engine.nodes.base import Finish
from sayso.engine.nodes.wait import CANCELLED
from sayso.engine.progress import Progress
from sayso.engine.state import Cancellation, Task
from sayso.engine.status import RunStatus, StepStatus, TaskStatus


def cancel(progress: Progress, actor: str, via: str, task_id: str | None) -> SaysoError | None:
    """Cancel a run, by itself or through one of its tasks."""
    catch_up(progress)
    state = progress.state
    task = state.tasks[task_id] if task_id else None
    if not rights.may_manage((task or state.run).owners, actor, progress.world.directory):
        return Forbidden("Only whoever asked, or an admin, can cancel this.")
    if task and not task.pending:
        return already_resolved(task)
    if state.run.status.ended:
        return Conflict(f"This run has already ended: {state.run.status}.", code="already_ended")
    if not _stop(progress, Cancellation(actor, via)):
        progress.record("cancel_requested", actor=actor, via=via)
    return None


def supersede(progress: Progress, task_id: str, newer: Task) -> None:
    catch_up(progress)
    if progress.state.tasks[task_id].pending:
        _stop(progress, Cancellation(newer.asked_by, "supersede", superseded_by=newer.id))


def call_ended(progress: Progress, step_number: int, finish: Finish) -> None:
    """Resume after a webhook, and then act on a cancellation that was held for it."""
    progress.resume(step_number, finish)
    run = progress.state.run
    if run.cancellation and not run.status.ended:
        _stop(progress, run.cancellation)


def _stop(progress: Progress, cancellation: Cancellation) -> bool:
    """False if the run has more to do first."""
    workflow = progress.workflow
    steps = [step for step in progress.state.steps if step.status.open]
    hold = workflow is not None and any(step.node_id in workflow.sheltered for step in steps)
    progress.put_run(replace(progress.state.run, cancellation=cancellation if hold else None))
    if hold:
        return False
    for step in steps:
        if workflow and CANCELLED in workflow.nodes[step.node_id].next:
            progress.resume(step.number, Finish(CANCELLED, {"by": cancellation.by}))
            return False
    for task in progress.state.tasks.values():
        if task.pending:
            end_task(
                progress,
                replace(task, cancellation=cancellation),
                TaskStatus.CANCELLED,
                cancellation.by,
                via=cancellation.via,
                superseded_by=cancellation.superseded_by,
            )
    for step in steps:
        now = progress.world.now
        progress.put_step(replace(step, status=StepStatus.CANCELLED, ended_at=now, due_at=None))
    progress.effects.append(RunCancelled())
    progress.end(RunStatus.CANCELLED, actor=cancellation.by)
    return True
