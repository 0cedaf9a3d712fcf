"""A run as one viewer may see it, down to its steps."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from sayso.engine import rights
from sayso.engine.effects import Action, OutgoingCall
from sayso.engine.nodes.base import CANCELLED
from sayso.engine.people import Directory
from sayso.engine.services.context import Context
from sayso.engine.state import Event, RunState, Step
from sayso.engine.store import history, outbox
from sayso.engine.store.database import Transaction
from sayso.engine.workflow import Workflow


@dataclass(frozen=True)
class RunDetail:
    state: RunState
    """Its `tasks` are only those that the viewer may see."""
    withheld: frozenset[int]
    """The steps whose input, result and events are not for this viewer, and have been removed."""
    events: list[Event]
    calls: list[OutgoingCall]
    actions: list[Action]
    """Those still queued or under way, for their attempts and last fault."""
    workflow: Workflow | None
    subflows: Mapping[str, Workflow]
    may_cancel: bool


def run_detail(context: Context, tx: Transaction, state: RunState, actor: str) -> RunDetail:
    """`state` must already hold only the tasks that the viewer may see."""
    run, directory = state.run, context.config.directory
    withheld = _withheld(state, actor, directory)
    calls, actions = outbox.calls(tx, run.id), outbox.queued_actions(tx, run.id)
    bodies = {call.step: call.body for call in calls}
    steps = tuple(
        _bare(step)
        if step.number in withheld
        else replace(step, input=bodies.get(step.number, step.input))
        for step in state.steps
    )
    workflow = None
    if run.workflow is not None and run.release is not None:
        workflow = context.shelf.get(tx, run.workflow, run.release)
    return RunDetail(
        state=replace(state, steps=steps),
        withheld=withheld,
        events=visible(history.of_run(tx, run.id), state, actor, directory),
        calls=[replace(c, path="", body=None) if c.step in withheld else c for c in calls],
        actions=[action for action in actions if action.step not in withheld],
        workflow=workflow,
        subflows=context.shelf.several(tx, run.subflows),
        may_cancel=rights.may_manage(run.owners, actor, directory) and not run.status.ended,
    )


def visible(
    events: Iterable[Event], state: RunState, actor: str, directory: Directory
) -> list[Event]:
    withheld = _withheld(state, actor, directory)
    tasks = {None, *state.tasks}
    return [event for event in events if event.step not in withheld and event.task_id in tasks]


def _withheld(state: RunState, actor: str, directory: Directory) -> frozenset[int]:
    if rights.may_read_every_step(state.run, actor, directory):
        return frozenset()
    theirs = {task.step for task in state.tasks.values()}
    return frozenset(step.number for step in state.steps) - theirs


def _bare(step: Step) -> Step:
    """How it ended, and why if it went wrong, which the run's own status would also tell."""
    told = ("outcome", "error", *(("by",) if step.outcome == CANCELLED else ()))
    result = step.result and {key: step.result[key] for key in told if key in step.result}
    return replace(step, input=None, result=result, halt=None, assignment=None, calls=())
