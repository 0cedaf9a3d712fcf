"""The one way in which a ticket changes: lock, load, apply a rule, save."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from sayso.engine import commands
from sayso.engine.services.context import Context
from sayso.engine.services.ledger import Ledger, no_such
from sayso.engine.store import history, runs
from sayso.engine.store.database import Transaction
from sayso.engine.tickets import rights, waiting
from sayso.engine.tickets.case import Case
from sayso.engine.tickets.state import Project, Ticket
from sayso.engine.tickets.store import (
    comments,
    executions,
    listing,
    projects,
    tickets,
    unreconciled,
)

Listener = Callable[[Transaction, Ticket | None, Case], None]
"""Hears of each change before its commit, with the ticket as it was. A new one was None."""


class Cases:
    def __init__(self, context: Context, ledger: Ledger) -> None:
        self._context = context
        self._ledger = ledger
        self.listeners: list[Listener] = []
        self.on_work: Callable[[], None] = lambda: None
        """Called after a commit that left the reconciler something to do."""

    def lock(self, tx: Transaction, *stoppable: str) -> None:
        """Tickets change one at a time, since a rule can span any of them, as a cycle does.

        A turn takes its run's lock before this one, so name the tickets whose turns may be stopped.
        """
        turns = (ticket.run_id for each in stoppable if (ticket := tickets.get(tx, each)))
        for run_id in sorted(filter(None, turns)):
            runs.load(tx, run_id, lock=True)
        tx.take_turns("tickets")

    def seen(self, tx: Transaction, actor: str, reference: str) -> tuple[Project, Ticket]:
        """Raises `NotFound` unless the actor may see it."""
        ticket = tickets.get(tx, reference)
        project = ticket and projects.get(tx, ticket.project)
        directory = self._context.config.directory
        if not (ticket and project and rights.sees_ticket(project, ticket, actor, directory)):
            raise no_such("ticket")
        return project, ticket

    @contextmanager
    def changing_as(self, tx: Transaction, actor: str, reference: str) -> Iterator[Case]:
        """Raises `NotFound` or `Forbidden` unless the actor may change it."""
        self.lock(tx)
        project, ticket = self.seen(tx, actor, reference)
        rights.require_may_change(project, ticket, actor, self._context.directory(tx))
        with self.changing(tx, ticket.id) as case:
            yield case

    @contextmanager
    def changing(self, tx: Transaction, ticket_id: str) -> Iterator[Case]:
        """Never within another change of the same ticket."""
        self.lock(tx)
        case = self.load(tx, ticket_id)
        before = replace(
            case, executions={**case.executions}, blockers=[*case.blockers], unread=[*case.unread]
        )
        yield case
        self.save(tx, before, case)

    def load(self, tx: Transaction, ticket_id: str) -> Case:
        ticket = tickets.get(tx, ticket_id)
        assert ticket is not None
        project = projects.get(tx, ticket.project)
        assert project is not None
        return Case(
            project,
            ticket,
            self._context.clock(),
            executions={each.id: each for each in executions.of_ticket(tx, ticket.id)},
            blockers=tickets.blockers(tx, [ticket.id])[ticket.id],
            children=tickets.children(tx, ticket.id),
            unread=comments.unread(tx, ticket.id),
            has_question=bool(listing.questions(tx, [ticket])),
        )

    def save(self, tx: Transaction, before: Case | None, case: Case) -> None:
        waiting.settle(case)
        old = before or Case(case.project, case.ticket, case.now)
        changed = [each for id, each in case.executions.items() if each != old.executions.get(id)]
        if not (case.events or changed or case.ticket != old.ticket or case.unread != old.unread):
            return
        case.change(updated_at=case.now)
        ticket = case.ticket
        tickets.save(tx, ticket)
        for execution in changed:
            executions.save(tx, execution)
        if case.blockers != old.blockers:
            tickets.save_blockers(tx, ticket.id, (each.id for each in case.blockers))
        comments.add(tx, case.new_comments)
        if case.unread != old.unread:
            comments.save_unread(tx, ticket.id, case.unread)
        history.append(tx, case.events)
        unreconciled.add(tx, [ticket.id, *_bearing_on(tx, old.ticket, ticket)], case.now)
        tx.after_commit.append(self.on_work)
        for listener in self.listeners:
            listener(tx, before.ticket if before else None, case)
        if case.cancellation and ticket.run_id:
            with self._ledger.changing(tx, ticket.run_id) as progress:
                commands.stop(progress, case.cancellation)

    def reconsider(self, tx: Transaction, project: str) -> None:
        unreconciled.add_project(tx, project, self._context.clock())
        tx.after_commit.append(self.on_work)


def _bearing_on(tx: Transaction, before: Ticket, after: Ticket) -> list[str]:
    """The other tickets that may have been waiting for this change."""
    if (before.status, before.assignee) == (after.status, after.assignee):
        return []
    return [*filter(None, [after.parent_id]), *tickets.dependants(tx, after.id)]
