"""Where chat adapters bring clicks and replies, and learn what to say back."""

import hashlib
import json
import logging
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto

from sayso.engine import commands
from sayso.engine.commands import ALREADY_RESOLVED, Origin
from sayso.engine.config import RESERVED_CHANNEL, Destination
from sayso.engine.effects import Delivery
from sayso.engine.ports import Account, MessageRef, Standing
from sayso.engine.progress import Progress
from sayso.engine.replies import HOW_TO_ANSWER, read_reply
from sayso.engine.services.context import Context
from sayso.engine.services.dispatch import Dispatch
from sayso.engine.services.ledger import Ledger
from sayso.engine.state import Event
from sayso.engine.status import Outcome
from sayso.engine.store import history, outbox, runs
from sayso.engine.store.database import DatabaseFault, Transaction
from sayso.engine.values import well_formed
from sayso.engine.view import TaskView, view_task

log = logging.getLogger(__name__)


class ReplyKind(Enum):
    DECIDED = auto()
    LATE = auto()
    REFUSED = auto()
    COMMENTED = auto()
    UNCLEAR = auto()
    UNKNOWN = auto()
    FAILED = auto()


@dataclass(frozen=True)
class Reply:
    kind: ReplyKind
    text: str
    """For the person who acted, and nobody else. Literal text."""
    task: TaskView | None = None
    repeat: bool = False
    """The platform sent this click or reply before."""


@dataclass(frozen=True)
class ChannelHint:
    text: str
    yaml: str


_UNKNOWN = Reply(ReplyKind.UNKNOWN, "This sayso server has no record of that request.")
_FAILED = Reply(ReplyKind.FAILED, "sayso could not save that. Please try again in a moment.")


class ChatDesk:
    """Whatever `click` and `typed` report has been committed. Neither of them raises."""

    def __init__(self, context: Context, ledger: Ledger) -> None:
        self._context = context
        self._ledger = ledger
        self._dispatch = Dispatch(context)

    async def click(
        self,
        delivery_id: str,
        *,
        account: Account,
        outcome: Outcome,
        message: MessageRef | None,
        source_id: str,
    ) -> Reply:
        def command(progress: Progress, task_id: str, origin: Origin) -> None:
            commands.answer(progress, task_id, origin, outcome, None)

        return await self._serve(delivery_id, account, source_id, command, message)

    async def thread(self, platform: str, message: MessageRef) -> str | None:
        """The id of the delivery whose message this is, if any."""
        database = self._context.database
        delivery = await database.read(lambda tx: outbox.delivery_of(tx, platform, message))
        return delivery.id if delivery else None

    async def typed(
        self,
        delivery_id: str,
        *,
        account: Account,
        text: str,
        quoted: str,
        mentioned: bool,
        source_id: str,
    ) -> Reply:
        text, quoted = well_formed(text).strip(), well_formed(quoted).strip()
        if account.standing is Standing.BOT or not (text or quoted):
            return Reply(ReplyKind.COMMENTED, "")
        reading = read_reply(text, mentioned=mentioned)

        def command(progress: Progress, task_id: str, origin: Origin) -> None:
            if reading.outcome:
                commands.answer(progress, task_id, origin, reading.outcome, reading.comment)
            else:
                lines = [*(f"> {line}" for line in quoted.splitlines()), text]
                commands.comment(progress, task_id, origin, "\n".join(lines).strip())

        reply = await self._serve(delivery_id, account, source_id, command, None)
        waiting = reply.task is not None and reply.task.ending is None
        if reading.unclear and waiting:
            return replace(reply, kind=ReplyKind.UNCLEAR, text=HOW_TO_ANSWER)
        return reply

    def channel_hint(self, platform: str, address: str, name: str | None = None) -> ChannelHint:
        """Tell an admin which line of the config names a channel."""
        config, here = self._context.config, Destination(platform, address)
        known = next((each for each in config.channels if config.destination(each) == here), None)
        if known:
            text = f"sayso knows this channel as {known}, from this line of sayso.yaml:"
        else:
            text = "To get approvals here, add this channel to sayso.yaml and restart sayso:"
        key = known or self._free_name(name or "", platform)
        return ChannelHint(text, f"channels:\n  {key}: {{{platform}: {json.dumps(address)}}}")

    def _free_name(self, name: str, platform: str) -> str:
        name = re.sub(r"[\W_]+", "-", name.lower())[:40].strip("-") or "approvals"
        choices = (name, f"{name}-{platform}", *(f"{name}-{n}" for n in range(2, 1000)))
        taken = {*self._context.config.channels, RESERVED_CHANNEL}
        return next((choice for choice in choices if choice not in taken), name)

    async def _serve(
        self,
        delivery_id: str,
        account: Account,
        source_id: str,
        command: Callable[[Progress, str, Origin], None],
        message: MessageRef | None,
    ) -> Reply:
        def work(tx: Transaction) -> Reply:
            delivery = outbox.locked(tx, Delivery, well_formed(delivery_id))
            if delivery is None or delivery.platform != account.platform:
                return _UNKNOWN
            if message and message.address == delivery.address:
                self._adopt(tx, delivery, message)
            source = json.dumps([delivery.task_id, account.platform, account.id, source_id])
            origin = Origin(account, account.platform, hashlib.sha256(source.encode()).hexdigest())
            assert origin.source_id is not None
            earlier = history.caused_by(tx, origin.source_id)
            with self._ledger.changing(tx, delivery.run_id) as progress:
                if earlier is None:
                    command(progress, delivery.task_id, origin)
            event = earlier or next(e for e in progress.events if e.source_id == origin.source_id)
            task = view_task(progress.state.tasks[delivery.task_id], self._context.public_url)
            return Reply(*_meaning(event), task, repeat=earlier is not None)

        try:
            return await self._context.database.write(work)
        except DatabaseFault as fault:
            log.error("An answer from %s was not saved: %s", account.platform, fault.cause)
        except Exception:
            log.exception("An answer from %s was not saved", account.platform)
        return _FAILED

    def _adopt(self, tx: Transaction, delivery: Delivery, message: MessageRef) -> None:
        """Take charge of a message that arrived although its post seemed to fail."""
        if outbox.delivery_of(tx, delivery.platform, message):
            return
        stray = self._dispatch.holder(tx, delivery, message)
        task = runs.task(tx, delivery.task_id)
        if task and task.pending:
            outbox.save(tx, replace(stray, shown=stray.wanted))
        else:
            self._dispatch.refresh(tx, stray)


def _meaning(event: Event) -> tuple[ReplyKind, str]:
    if event.type == "voted":
        return ReplyKind.DECIDED, f"You {event.data['outcome']} this request."
    if event.type == "refused":
        late = event.data["code"] == ALREADY_RESOLVED
        return ReplyKind.LATE if late else ReplyKind.REFUSED, str(event.data["reason"])
    return ReplyKind.COMMENTED, ""
