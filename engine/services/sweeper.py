"""The one timer: expires overdue tasks, and replaces jobs that were lost."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace
from datetime import timedelta
from functools import partial

from sayso.engine import commands
from sayso.engine.effects import Delivery, OutgoingCall
from sayso.engine.services.context import Context
from sayso.engine.services.dispatch import CHECK_AFTER, Dispatch, job_for
from sayso.engine.services.ledger import Ledger
from sayso.engine.store import listing, outbox
from sayso.engine.store.database import DatabaseFault, Lane, Transaction
from sayso.engine.store.outbox import Work

log = logging.getLogger(__name__)

BATCH = 200
KEEP_FINISHED_JOBS = timedelta(days=1)


class Sweeper:
    def __init__(self, context: Context, ledger: Ledger) -> None:
        self._context = context
        self._database = context.database
        self._ledger = ledger

    async def run(self) -> None:
        """Until cancelled."""
        await asyncio.gather(
            _every(0.5, self._expire_tasks),
            _every(1, partial(self._revive_jobs, Delivery)),
            _every(1, partial(self._revive_jobs, OutgoingCall)),
            _every(3600, partial(self._context.queue.forget_finished, KEEP_FINISHED_JOBS)),
        )

    async def _expire_tasks(self) -> None:
        now = self._context.clock()
        for run_id in await self._database.read(lambda tx: listing.overdue_runs(tx, now, BATCH)):
            # Each by itself, so that a run which cannot be saved holds up no other.
            await _guarded(partial(self._database.write, partial(self._expire, run_id), Lane.JOBS))

    def _expire(self, run_id: str, tx: Transaction) -> None:
        with self._ledger.changing(tx, run_id) as progress:
            commands.expire_overdue(progress)

    async def _revive_jobs(self, kind: type[Work]) -> None:
        now = self._context.clock()
        due = await self._database.read(lambda tx: outbox.due(tx, kind, now, BATCH))
        if not due:
            return
        alive = await self._context.queue.alive([job_for(work).id for work in due])

        def revive(tx: Transaction) -> None:
            # In one order, so that two sweeps cannot each hold a run that the other needs.
            for seen in sorted(due, key=lambda work: work.run_id):
                work = outbox.locked(tx, kind, seen.id)
                if work is None or work.due_at is None or work.job_number != seen.job_number:
                    continue
                if job_for(work).id in alive:
                    outbox.save(tx, replace(work, due_at=now + CHECK_AFTER))
                else:
                    Dispatch(self._context).schedule(tx, work)

        await self._database.write(revive, Lane.JOBS)


async def _every(seconds: float, chore: Callable[[], Awaitable[None]]) -> None:
    while True:
        done = await _guarded(chore)
        await asyncio.sleep(seconds if done else max(seconds, 5))


async def _guarded(chore: Callable[[], Awaitable[None]]) -> bool:
    try:
        await chore()
    except DatabaseFault as fault:
        log.warning("The sweep could not use the database: %s", fault.cause)
    except Exception:
        log.exception("The sweep failed")
    else:
        return True
    return False
