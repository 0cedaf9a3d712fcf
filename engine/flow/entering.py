"""What entering a node sets in motion, for the nodes that then wait on something outside."""

from dataclasses import replace

from pydantic import JsonValue
from pydantic_core import to_json

from sayso.engine.effects import OutgoingCall
from sayso.engine.errors import Invalid
from sayso.engine.nodes.base import Ask, Call, Consult, Sleep, UseTool
from sayso.engine.progress import Progress
from sayso.engine.state import Step
from sayso.engine.status import ActionKind, StepStatus

MAX_VALUE_BYTES = 4 * 2**20


def set_in_motion(
    progress: Progress, step: Step, entry: Ask | Call | Sleep | UseTool | Consult
) -> None:
    """Raises `Invalid` to fail the step."""
    match entry:
        case Ask(question):
            progress.ask(step, question)
            progress.put_step(replace(step, status=StepStatus.WAITING))
        case Sleep(duration):
            due_at = progress.world.now + duration
            progress.put_step(replace(step, status=StepStatus.WAITING, due_at=due_at))
        case Call():
            progress.put_step(replace(step, input=bounded(entry.body)))
            progress.effects.append(_outgoing(progress, step, entry))
        case UseTool(tool, args):
            progress.put_step(replace(step, input=bounded(args)))
            progress.act(step, ActionKind.TOOL, tool, args=args)
        case Consult(assignment):
            bounded(assignment.prompt)
            take_turn(progress, replace(step, assignment=assignment))


def take_turn(progress: Progress, step: Step) -> None:
    assert step.assignment is not None
    progress.put_step(replace(step, status=StepStatus.RUNNING, turns=step.turns + 1))
    progress.act(step, ActionKind.MODEL, step.assignment.agent)
    progress.report(step)


def bounded(value: JsonValue) -> JsonValue:
    """A cycle that doubles a value would otherwise fill the memory long before its budget ends."""
    if len(to_json(value)) > MAX_VALUE_BYTES:
        raise Invalid("what it was given is over 4 MiB")
    return value


def _outgoing(progress: Progress, step: Step, call: Call) -> OutgoingCall:
    now = progress.world.now
    return OutgoingCall(
        id=progress.world.new_id(),
        run_id=step.run_id,
        step=step.number,
        task_id=None,
        connection=call.connection,
        method=call.method,
        path=call.path,
        body=call.body,
        created_at=now,
        give_up_at=now + call.retry_for,
    )
