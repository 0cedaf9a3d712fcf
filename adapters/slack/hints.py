"""What the bot says when it is added to a channel or mentioned."""

import logging
from collections import deque

from pydantic import BaseModel

from sayso.adapters.slack.api import Done, SlackApi
from sayso.adapters.slack.directory import Directory
from sayso.adapters.slack.payloads import Event, EventCallback
from sayso.adapters.slack.settings import NAME
from sayso.adapters.slack.text import notice
from sayso.engine.errors import SaysoError
from sayso.engine.ports import MessageRef, Permanent
from sayso.engine.services.desk import ChatDesk

log = logging.getLogger(__name__)

JOINED = "member_joined_channel"
MENTIONED = "app_mention"
USE_THE_BUTTONS = "Typed replies do not count in Slack. Use the buttons on the request instead."
REMEMBERED_EVENTS = 1000


class _Channel(BaseModel):
    name: str


class _ChannelInfo(BaseModel):
    channel: _Channel


class Hints:
    def __init__(self, api: SlackApi, directory: Directory, desk: ChatDesk) -> None:
        self._api = api
        self._directory = directory
        self._desk = desk
        # In memory, since the worst that a restart can cause is a hint said twice.
        self._seen: deque[str] = deque(maxlen=REMEMBERED_EVENTS)

    async def handle(
        self, callback: EventCallback, *, team_id: str | None, enterprise_id: str | None
    ) -> None:
        """Answer an event once. Raises a `SaysoError` if Slack should send it again."""
        installation = await self._directory.installation()
        event = callback.event
        for_the_bot = (
            event.user == installation.user_id if event.type == JOINED else not event.bot_id
        )
        if not (for_the_bot and installation.includes(team_id, enterprise_id)):
            return
        if callback.event_id in self._seen:
            return
        # Noted before the work, because a retry can arrive while the first attempt is under way.
        self._seen.append(callback.event_id)
        try:
            await self._answer(event)
        except Permanent as error:
            log.warning("Could not answer in Slack channel %s. %s", event.channel, error)
        except SaysoError:
            self._seen.remove(callback.event_id)
            raise

    async def _answer(self, event: Event) -> None:
        channel, thread = event.channel, event.thread_ts
        if thread and await self._desk.thread(NAME, MessageRef(channel, thread)):
            to = {"channel": channel, "thread_ts": thread, "user": event.user}
            await self._api.call("chat.postEphemeral", Done, **to, **notice(USE_THE_BUTTONS))
            return
        hint = self._desk.channel_hint(NAME, channel, await self._name(channel))
        place = {"thread_ts": root} if (root := thread or event.ts) else {}
        message = notice(hint.text, code=hint.yaml)
        await self._api.call("chat.postMessage", Done, channel=channel, **place, **message)

    async def _name(self, channel: str) -> str | None:
        try:
            info = await self._api.call("conversations.info", _ChannelInfo, channel=channel)
        except SaysoError:
            return None
        return info.channel.name
