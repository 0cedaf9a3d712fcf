"""The calls that sayso makes to the Bot Connector, through the Bot Framework SDK."""

from collections.abc import Awaitable
from dataclasses import dataclass
from html import escape
from typing import Any

import httpx2
from botbuilder.core import CardFactory, MessageFactory
from botbuilder.schema import Activity, ChannelAccount, ConversationParameters, TextFormatTypes
from botframework.connector.aio import ConnectorClient
from msrest.exceptions import ClientException, DeserializationError  # type: ignore[attr-defined]

from sayso.adapters.teams.cards import Card
from sayso.adapters.teams.settings import Registration
from sayso.adapters.teams.threads import message_in, thread_of
from sayso.adapters.teams.tokens import Tokens
from sayso.adapters.teams.transport import connector_client
from sayso.engine.ports import MessageRef, TryLater

UNREADABLE = "Teams gave an answer that sayso could not read."


@dataclass(frozen=True)
class Timeouts:
    """In seconds."""

    post: float = 90
    """Generous, because a post that is given up on cannot be looked for afterwards."""
    edit: float = 15
    in_callback: float = 3
    """For each call made while Teams waits. It shows an error to whoever clicked after five."""


class Connector:
    """Every call raises `TryLater` or `Permanent`, and none is retried here."""

    def __init__(
        self,
        http: httpx2.AsyncClient,
        tokens: Tokens,
        app: Registration,
        service_url: str,
        timeouts: Timeouts,
    ) -> None:
        self._http = http
        self._tokens = tokens
        self._app = app
        self._default_url = service_url
        self._latest_url: str | None = None
        self._timeouts = timeouts
        self._clients: dict[str, ConnectorClient] = {}

    def prefer(self, service_url: str) -> None:
        """Use the tenant's regional URL from now on. It gets our token, so verify it first."""
        self._latest_url = service_url

    async def post(self, channel_id: str, card: Card, *, summary: str) -> MessageRef:
        service_url = self._service_url()
        thread = ConversationParameters(
            is_group=True,
            activity=_carrying(card, summary),
            channel_data={"channel": {"id": channel_id}, "tenant": {"id": self._app.tenant_id}},
        )
        created = await _answer(
            self._api().create_conversation(thread, timeout=self._timeouts.post)
        )
        root = message_in(created.id or "")
        message_id = root.id if root else created.activity_id
        if not message_id:
            raise TryLater(UNREADABLE, uncertain=True)
        return MessageRef(channel_id, message_id, {"service_url": service_url})

    async def edit(self, message: MessageRef, card: Card, *, summary: str) -> None:
        await _call(
            self._api(message.extra.get("service_url")).update_activity(
                thread_of(message),
                message.id,
                _carrying(card, summary),
                timeout=self._timeouts.edit,
            )
        )

    async def say(self, conversation_id: str, text: str, *, code: str = "") -> None:
        """Write literal text in a thread or a chat. `code` follows it, with its indentation."""
        if code:
            activity = MessageFactory.text(f"<p>{escape(text)}</p><pre>{escape(code, False)}</pre>")
            activity.text_format = TextFormatTypes.xml
        else:
            activity = MessageFactory.text(text)
            activity.text_format = TextFormatTypes.plain
        timeout = self._timeouts.in_callback
        await _call(self._api().send_to_conversation(conversation_id, activity, timeout=timeout))

    async def say_privately(self, user_id: str, text: str) -> None:
        one_to_one = ConversationParameters(
            is_group=False,
            bot=ChannelAccount(id=self._app.bot_id),
            members=[ChannelAccount(id=user_id)],
            channel_data={"tenant": {"id": self._app.tenant_id}},
        )
        timeout = self._timeouts.in_callback
        chat = await _answer(self._api().create_conversation(one_to_one, timeout=timeout))
        if not chat.id:
            raise TryLater(UNREADABLE)
        await self.say(chat.id, text)

    async def member(self, conversation_id: str, user_id: str) -> dict[str, Any]:
        """What Teams knows of someone, under the names that it sent."""
        timeout = self._timeouts.in_callback
        found = await _answer(
            self._api().get_conversation_member(conversation_id, user_id, timeout=timeout)
        )
        return {**found.additional_properties, **found.serialize()}

    def _service_url(self, stored: str | None = None) -> str:
        return self._latest_url or stored or self._default_url

    def _api(self, stored_url: str | None = None) -> Any:
        url = self._service_url(stored_url)
        if url not in self._clients:
            self._clients[url] = connector_client(self._http, self._tokens, url)
        return self._clients[url].conversations


def _carrying(card: Card, summary: str) -> Activity:
    # No `text` beside the card: Teams may split the pair into two messages, which breaks edits.
    activity = MessageFactory.attachment(CardFactory.adaptive_card(card))
    activity.summary = summary
    return activity


async def _call(call: Awaitable[Any]) -> Any:
    try:
        return await call
    except (ClientException, DeserializationError, UnicodeDecodeError):
        # Error statuses never get as far as the SDK, so this claimed to be a success.
        raise TryLater(UNREADABLE, uncertain=True) from None


async def _answer(call: Awaitable[Any]) -> Any:
    if (answer := await _call(call)) is None:
        raise TryLater(UNREADABLE, uncertain=True)
    return answer
