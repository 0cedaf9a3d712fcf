"""Takes each verified activity to the engine's desk, and shows the reply in Teams."""

import logging
from collections.abc import Awaitable
from http import HTTPStatus

from starlette.responses import JSONResponse, Response

from sayso.adapters.teams import cards
from sayso.adapters.teams.activity import Activity, Named
from sayso.adapters.teams.cache import Clock, ExpiringCache
from sayso.adapters.teams.connector import Connector
from sayso.adapters.teams.members import Members
from sayso.adapters.teams.settings import NAME
from sayso.adapters.teams.threads import channel_in, message_in
from sayso.adapters.teams.typed import read_typed
from sayso.adapters.teams.verifier import Refused
from sayso.engine.answers import Answer
from sayso.engine.errors import Unavailable
from sayso.engine.ports import MessageRef, Permanent, TryLater
from sayso.engine.services.desk import ChatDesk, Reply, ReplyKind
from sayso.engine.status import Outcome

log = logging.getLogger(__name__)

NOT_COUNTED = "That reply was not counted. Press a button on the card to be told why, in private."
NOT_READ = "sayso could not read that just now, and nothing was recorded. Please try again."
NOT_HERE = (
    "Nothing typed in this chat decides a request. "
    "Use the buttons on its card, or reply in the card's thread."
)
RESEND_WINDOW = 600


class Inbox:
    def __init__(
        self, desk: ChatDesk, connector: Connector, members: Members, clock: Clock
    ) -> None:
        self._desk = desk
        self._connector = connector
        self._members = members
        self._helped = ExpiringCache[bool](RESEND_WINDOW, clock)

    async def handle(self, activity: Activity) -> Response:
        """Edits, deletions and reactions are among the activities that change nothing."""
        match activity.type:
            case "invoke" if activity.name == "adaptiveCard/action":
                return await self._click(activity)
            case "invoke":
                return Response(status_code=HTTPStatus.NOT_IMPLEMENTED)
            case "message" if not activity.sender.is_bot:
                await self._message(activity)
            case "conversationUpdate":
                # Teams also sends an installationUpdate, and one greeting is enough.
                await self._greet(activity)
        return Response()

    async def _click(self, activity: Activity) -> Response:
        delivery_id, outcome = _button(activity)
        reply = await self._desk.answer(
            delivery_id,
            Answer.parse({"outcome": outcome.value}),
            account=await self._members.sender_of(activity),
            message=_clicked_message(activity),
            source_id=activity.source_id,
        )
        # Either answer is shown only to whoever clicked. The engine's edits tell everyone else.
        if reply.task and reply.kind in (ReplyKind.DECIDED, ReplyKind.LATE):
            note = None
            if reply.kind is ReplyKind.LATE and reply.task.ending:
                note = reply.text.removesuffix(reply.task.ending.sentence).strip()
            card = cards.task_card(reply.task, delivery_id, note=note)
            return _invoke_response("card.adaptive", card)
        return _invoke_response("activity.message", reply.text)

    async def _message(self, activity: Activity) -> None:
        if activity.conversation.conversation_type == "personal":
            # A chat has no threads, so a late "approve" there could be taken for a newer task.
            await self._help(activity, activity.conversation.id, NOT_HERE)
        elif delivery_id := await self._delivery_replied_to(activity):
            await self._typed(activity, delivery_id)
        elif activity.bot_mentions:
            named = activity.channel_data.channel
            channel_id = channel_in(activity.conversation.id)
            await self._hint(activity, activity.conversation.id, channel_id, named)
        # With the team's consent, all its messages arrive. The rest are not read, kept or logged.

    async def _delivery_replied_to(self, activity: Activity) -> str | None:
        root = message_in(activity.conversation.id)
        if root is None or root.id == activity.id:
            return None
        try:
            return await self._desk.thread(NAME, root)
        except Unavailable:
            if activity.bot_mentions:
                await _attempt(self._connector.say(activity.conversation.id, NOT_READ))
            raise Refused(HTTPStatus.SERVICE_UNAVAILABLE, "The database is unavailable.") from None

    async def _typed(self, activity: Activity, delivery_id: str) -> None:
        typed = read_typed(activity)
        if not (typed.text or typed.quoted):
            return
        reply = await self._desk.typed(
            delivery_id,
            account=await self._members.sender_of(activity),
            text=typed.text,
            quoted=typed.quoted,
            mentioned=bool(activity.bot_mentions),
            source_id=activity.source_id,
        )
        if not reply.repeat:
            await self._respond(activity, reply)

    async def _respond(self, activity: Activity, reply: Reply) -> None:
        thread_id = activity.conversation.id
        match reply.kind:
            case ReplyKind.DECIDED | ReplyKind.COMMENTED:
                pass  # The card itself shows a decision, and a comment needs no answer.
            case ReplyKind.REFUSED:
                # A thread has no private messages, and a chat needs the app installed for them.
                about = f'Your reply to "{reply.task.title}"' if reply.task else "Your reply"
                reason = f"{about} was not counted. {reply.text}"
                if not await _attempt(self._connector.say_privately(activity.sender.id, reason)):
                    await _attempt(self._connector.say(thread_id, NOT_COUNTED))
            case _:
                await _attempt(self._connector.say(thread_id, reply.text))

    async def _greet(self, activity: Activity) -> None:
        data = activity.channel_data
        bot_added = any(member.id == activity.recipient.id for member in activity.members_added)
        # A team's own id is that of its General channel.
        if bot_added and (channel := data.settings.selected_channel or data.channel or data.team):
            await self._hint(activity, channel.id, channel.id, data.channel)

    async def _hint(
        self, activity: Activity, conversation_id: str, channel_id: str, named: Named | None
    ) -> None:
        name = named.name if named and named.id == channel_id else None
        hint = self._desk.channel_hint(NAME, channel_id, name=name)
        await self._help(activity, conversation_id, hint.text, code=hint.yaml)

    async def _help(
        self, activity: Activity, conversation_id: str, text: str, *, code: str = ""
    ) -> None:
        """Answer an activity that the engine keeps no record of, but not its resends."""
        if not self._helped.get(activity.source_id):
            self._helped.put(activity.source_id, True)
            await _attempt(self._connector.say(conversation_id, text, code=code))


def _button(activity: Activity) -> tuple[str, Outcome]:
    match activity.value:
        case {"action": {"verb": str(verb), "data": {cards.DELIVERY_KEY: str(delivery_id)}}} if (
            verb in cards.VERBS and delivery_id.isprintable()
        ):
            return delivery_id, cards.VERBS[verb]
        case _:
            raise Refused(HTTPStatus.BAD_REQUEST, "The action is not one of sayso's buttons.")


def _clicked_message(activity: Activity) -> MessageRef | None:
    if root := message_in(activity.conversation.id):
        return root
    if activity.conversation.conversation_type == "channel" and activity.reply_to_id:
        return MessageRef(activity.conversation.id, activity.reply_to_id)
    return None


def _invoke_response(kind: str, value: str | cards.Card) -> Response:
    body = {"statusCode": 200, "type": f"application/vnd.microsoft.{kind}", "value": value}
    return JSONResponse(body)


async def _attempt(send: Awaitable[None]) -> bool:
    """A note that fails to arrive changes nothing that was decided, so it fails no callback."""
    try:
        await send
    except (TryLater, Permanent) as error:
        log.warning("Could not answer a message in Teams: %s", error)
        return False
    return True
