"""What a signed-in person or a token can do with workflows and their runs."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from urllib.parse import quote

from pydantic import Field

from sayso.engine import commands, rights
from sayso.engine.effects import OutgoingCall
from sayso.engine.errors import Forbidden, InvalidFields, NotFound, SaysoError, unknown
from sayso.engine.forms import FormField, read_form
from sayso.engine.people import is_agent, unknown_person
from sayso.engine.progress import Progress
from sayso.engine.question import Reference
from sayso.engine.services.confinement import Confinable
from sayso.engine.services.context import Context, new_id
from sayso.engine.services.ledger import Ledger, no_such
from sayso.engine.state import Run, RunState
from sayso.engine.store import outbox, releases, runs
from sayso.engine.store.database import Transaction
from sayso.engine.values import Data, Document
from sayso.engine.workflow import Workflow
from sayso.engine.workflow_files import WorkflowFile


class RunRequest(Document):
    input: Data | None = Field(None, description="What the workflow's expressions read as `input`.")
    requester: Reference | None = Field(
        None, description="On whose behalf it runs. Absent: the person whose token started it."
    )


@dataclass(frozen=True)
class RunDetail:
    """A run with all that its page shows to one viewer."""

    state: RunState
    """Its `tasks` are only those that the viewer may see."""
    calls: list[OutgoingCall]
    may_cancel: bool


@dataclass(frozen=True)
class Offer:
    """A workflow that someone may start."""

    name: str
    description: str
    fields: tuple[FormField, ...]
    url: str
    """Its form on the web."""


class Runs(Confinable):
    def __init__(self, context: Context, ledger: Ledger) -> None:
        self._context = context
        self._database = context.database
        self._ledger = ledger
        self._current: dict[str, tuple[int, Workflow]] = {}

    def publish(self, files: Iterable[WorkflowFile]) -> None:
        """Make these the workflows that can be started. Earlier runs stay on their releases."""
        now = self._context.clock()
        with self._database.writing() as tx:
            current = {f.workflow.name: (releases.publish(tx, f, now), f.workflow) for f in files}
        self._current = current

    def offers(self, actor: str) -> list[Offer]:
        return [self.offer(actor, name) for name in sorted(self._current) if self._may(actor, name)]

    def offer(self, actor: str, name: str) -> Offer:
        """Raises `NotFound` or `Forbidden` if the actor cannot start it."""
        if name not in self._current:
            theirs = (offer.name for offer in self.offers(actor))
            raise NotFound(f"Cannot start the run: {unknown('workflow', name, theirs)}")
        self.require_within(name)
        if not self._may(actor, name):
            raise Forbidden(f"You are not among the starters of {name}.", code="not_a_starter")
        workflow = self._current[name][1]
        url = f"{self._context.public_url}/workflows/{quote(name)}"
        return Offer(name, workflow.description, workflow.fields, url)

    async def start(
        self, actor: str, name: str, request: RunRequest, *, key: str | None = None
    ) -> tuple[RunState, bool]:
        """Returns the run, and whether it is new rather than one that `key` started before."""
        fields, given = self.offer(actor, name).fields, request.input or {}
        release, workflow = self._current[name]
        values = read_form(fields, given, "input") if fields else given
        requester = None if is_agent(actor) else actor
        if request.requester is not None:
            requester = self._context.config.directory.find(request.requester)
            if requester is None:
                raise InvalidFields.at("requester", unknown_person(request.requester))

        def begin(progress: Progress) -> None:
            commands.start(progress, workflow.start)

        def work(tx: Transaction) -> tuple[RunState, bool]:
            now = self._context.clock()
            run = Run(new_id(), name, release, values, actor, requester, now)
            asked = {"workflow": name, **request.model_dump(mode="json")}
            return self._ledger.begin(tx, run, begin, key=key, request=asked)

        return await self._database.write(work)

    async def get(self, actor: str, run_id: str, *, wait: float = 0) -> RunState:
        async def load() -> RunState:
            return await self._database.read(lambda tx: self._seen(tx, actor, run_id))

        return await self._context.watch.until(run_id, load, lambda s: s.run.status.ended, wait)

    async def detail(self, actor: str, run_id: str) -> RunDetail:
        directory = self._context.config.directory

        def work(tx: Transaction) -> RunDetail:
            state = self._seen(tx, actor, run_id)
            manages = rights.may_manage(state.run.owners, actor, directory)
            return RunDetail(
                state,
                outbox.calls(tx, run_id),
                may_cancel=manages and not state.run.status.ended,
            )

        return await self._database.read(work)

    async def cancel(self, actor: str, run_id: str, *, via: str) -> RunState:
        def work(tx: Transaction) -> tuple[RunState, SaysoError | None]:
            with self._ledger.changing(tx, run_id) as progress:
                self._as_seen(progress.state, actor)
                refusal = commands.cancel(progress, actor, via, None)
            return progress.state, refusal

        state, refusal = await self._database.write(work)
        if refusal:
            raise refusal
        return self._as_seen(state, actor)

    def _may(self, actor: str, name: str) -> bool:
        starters, directory = self._current[name][1].starters, self._context.config.directory
        return self.is_within(name) and rights.may_start(starters, actor, directory)

    def _seen(self, tx: Transaction, actor: str, run_id: str) -> RunState:
        return self._as_seen(runs.load(tx, run_id), actor)

    def _as_seen(self, state: RunState | None, actor: str) -> RunState:
        directory = self._context.config.directory
        if not (
            state
            and self.is_within(state.run.workflow)
            and rights.may_see_run(state, actor, directory)
        ):
            raise no_such("run")
        # Seeing a run must not hand out the id of a task that anyone with its id could answer.
        tasks = {t.id: t for t in state.tasks.values() if rights.is_listed(t, actor, directory)}
        return replace(state, tasks=tasks)
