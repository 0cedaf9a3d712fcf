"""Moves a run along its workflow's edges until it must wait or has ended. No I/O."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime

from pydantic import JsonValue

from sayso.engine import policy
from sayso.engine.config import Config
from sayso.engine.durations import parse_duration
from sayso.engine.effects import Effect, OutgoingCall, TaskAsked, TaskChanged
from sayso.engine.errors import Invalid
from sayso.engine.nodes.base import ERROR, Ask, Call, EndRun, Finish, Sleep, Visit
from sayso.engine.people import Directory
from sayso.engine.state import Event, Question, Run, RunState, Step, Task
from sayso.engine.status import RunStatus, StepStatus
from sayso.engine.templates import Scope
from sayso.engine.view import run_url
from sayso.engine.workflow import Workflow

MAX_STEPS = 1000


@dataclass(frozen=True)
class World:
    """All that the rules take from outside the run."""

    config: Config
    directory: Directory
    """The config's, and who is disabled."""
    public_url: str
    now: datetime
    new_id: Callable[[], str]


class Progress:
    """One change to a run: the state before and after, with its history and effects."""

    def __init__(self, state: RunState, workflow: Workflow | None, world: World) -> None:
        """`workflow` is None for a task asked by itself, whose run is that one step."""
        self.before = self.state = state
        self.world = world
        self.events: list[Event] = []
        self.effects: list[Effect] = []
        self.workflow = workflow

    def record(
        self,
        type: str,
        *,
        task_id: str | None = None,
        actor: str | None = None,
        source_id: str | None = None,
        **data: JsonValue,
    ) -> None:
        run_id = self.state.run.id
        self.events.append(Event(type, self.world.now, run_id, task_id, actor, data, source_id))

    def put_run(self, run: Run) -> None:
        self.state = replace(self.state, run=run)

    def put_task(self, task: Task) -> None:
        self.state = replace(self.state, tasks={**self.state.tasks, task.id: task})

    def put_step(self, step: Step) -> None:
        steps = self.state.steps
        steps = (*steps[: step.number - 1], step, *steps[step.number :])
        running = any(each.status is StepStatus.RUNNING for each in steps)
        run = replace(self.state.run, status=RunStatus.RUNNING if running else RunStatus.WAITING)
        self.state = replace(self.state, run=run, steps=steps)

    def open_step(self, node_id: str) -> Step:
        number = len(self.state.steps) + 1
        step = Step(self.state.run.id, number, node_id, "", StepStatus.RUNNING, self.world.now)
        self.put_step(step)
        return step

    def ask(self, step: Step, question: Question) -> Task:
        run, now = self.state.run, self.world.now
        task = Task(
            id=self.world.new_id(),
            run_id=run.id,
            step=step.number,
            workflow=run.workflow,
            node_id=step.node_id,
            question=question,
            asked_by=run.started_by,
            owners=list(dict.fromkeys(filter(None, (*run.owners, question.requester)))),
            created_at=now,
            expires_at=now + parse_duration(question.timeout),
            remind_at=now + parse_duration(every) if (every := question.remind_every) else None,
        )
        directory = self.world.directory
        policy.require_enough_approvers(
            task, directory, "quorum" if question.quorum > 1 else "approvers"
        )
        self.put_task(task)
        self.put_step(replace(step, status=StepStatus.WAITING))
        self.record(
            "asked",
            task_id=task.id,
            actor=run.started_by,
            approvers=None if question.approvers is None else [*question.approvers],
            people=[*policy.awaited(task, directory)],
            requester=question.requester,
        )
        self.effects.append(TaskAsked(task.id))
        return task

    def change_approvers(self, task: Task, how: str, actor: str | None, **data: JsonValue) -> None:
        """Put a task whose audience has changed, and note who is newly asked."""
        directory = self.world.directory
        before = policy.awaited(self.state.tasks[task.id], directory)
        newcomers = frozenset(policy.awaited(task, directory)).difference(before)
        self.put_task(task)
        data["people"] = [*sorted(newcomers)]
        self.record(how, task_id=task.id, actor=actor, source_id=None, **data)
        self.effects.append(TaskChanged(task.id, newcomers))

    def resume(self, step_number: int, finish: Finish) -> None:
        self.advance(self._leave(self.state.steps[step_number - 1], finish))

    def advance(self, node_id: str | None) -> None:
        while node_id is not None:
            if len(self.state.steps) >= MAX_STEPS:
                cause = f"The run took {MAX_STEPS} steps. Does the cycle at {node_id!r} ever end?"
                self.end(RunStatus.FAILED, error=cause)
                return
            step = self.open_step(node_id)
            try:
                finish = self._enter(step)
            except Invalid as error:
                finish = Finish.failed(str(error))
            node_id = self._leave(step, finish) if finish else None

    def end(
        self,
        status: RunStatus,
        *,
        output: JsonValue = None,
        error: str | None = None,
        actor: str | None = None,
    ) -> None:
        run = replace(
            self.state.run, status=status, output=output, error=error, ended_at=self.world.now
        )
        self.put_run(run)
        self.record("run_ended", actor=actor, status=status.value, error=error)

    def _enter(self, step: Step) -> Finish | None:
        """Returns None if the step now waits, or has ended the run."""
        assert self.workflow is not None
        visit = Visit(self.state.run, self._scope(), self.world.config)
        match self.workflow.nodes[step.node_id].enter(visit):
            case Finish() as finish:
                return finish
            case Ask(question):
                self.ask(step, question)
            case Call() as call:
                self._call(step, call)
            case Sleep(duration):
                due_at = self.world.now + duration
                self.put_step(replace(step, status=StepStatus.WAITING, due_at=due_at))
            case EndRun(status, output):
                self._close(step, Finish(status.value, {"output": output}))
                failed = status is RunStatus.FAILED
                error = f"The run ended at {step.node_id!r}." if failed else None
                self.end(status, output=output, error=error)
        return None

    def _call(self, step: Step, call: Call) -> None:
        now = self.world.now
        self.effects.append(
            OutgoingCall(
                id=self.world.new_id(),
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
        )

    def _leave(self, step: Step, finish: Finish) -> str | None:
        """Close a step, and return the next node. With no edge to take, the run ends."""
        if finish.outcome == "expired":
            cause = "its task expired without an answer"
            finish = replace(finish, result={**finish.result, "error": cause})
        self._close(step, finish)
        edges = self.workflow.nodes[step.node_id].next if self.workflow else {}
        failed = finish.outcome in (ERROR, "expired")
        if target := edges.get(finish.outcome) or (edges.get(ERROR) if failed else None):
            return target
        if failed:
            error = f"Step {step.node_id!r} failed: {finish.result['error']}"
            self.end(RunStatus.FAILED, error=error)
        else:
            self.end(RunStatus.REJECTED if finish.outcome == "rejected" else RunStatus.SUCCEEDED)
        return None

    def _close(self, step: Step, finish: Finish) -> None:
        self.put_step(
            replace(
                step,
                status=StepStatus.FINISHED,
                outcome=finish.outcome,
                result={"outcome": finish.outcome, **finish.result},
                ended_at=self.world.now,
                due_at=None,
            )
        )

    def _scope(self) -> Scope:
        run = self.state.run
        return {
            "input": run.input,
            "nodes": {step.node_id: step.result for step in self.state.steps if step.result},
            "run": {
                "id": run.id,
                "url": run_url(self.world.public_url, run.id),
                "requester": run.requester,
                "manager": self.world.config.manager_of(run.requester),
            },
        }
