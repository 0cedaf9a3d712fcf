"""The simulator's routes, and the controls with which tests and the demo play the people."""

import secrets

from aiohttp import web

from sayso.bot.sandbox.faults import Faults
from sayso.bot.sandbox.server import LoopbackServer
from sayso.bot.sandbox.slack import callbacks, payloads
from sayso.bot.sandbox.slack.errors import ApiError
from sayso.bot.sandbox.slack.reading import Json
from sayso.bot.sandbox.slack.socket_mode import SocketHub
from sayso.bot.sandbox.slack.webapi import READS_JSON, WebApi
from sayso.bot.sandbox.slack.workspace import (
    BOT_USER_ID,
    TEAM_ID,
    Channel,
    Message,
    ResponseUrl,
    User,
    Workspace,
)


class SlackSimulator(LoopbackServer):
    """One workspace with the app installed. The controls block, and any thread may use them.

    A fault's operation is a Web API method or `response_url`, and its target is a channel id.
    Callbacks go through Socket Mode while the app is connected, and otherwise to `callback_url`.
    """

    def __init__(self) -> None:
        super().__init__()
        self.workspace = Workspace()
        self.faults = Faults()
        self.callback_url: str | None = None
        self.ack_deadline = 3.0
        self.last_callback: Json = {}
        self._hub = SocketHub(f"{self.url.replace('http', 'ws', 1)}/link")
        self._api = WebApi(self.workspace, self._hub.issue_url)
        self.app.router.add_route("*", "/api/{method}", self._serve_api)
        self.app.router.add_post("/actions/{key}", self._serve_response_url)
        self.app.router.add_get("/link", self._hub.serve)

    @property
    def env(self) -> dict[str, str]:
        """The settings that connect sayso over HTTP."""
        return {**self._common_env, "SAYSO_SLACK_SIGNING_SECRET": self.workspace.signing_secret}

    @property
    def socket_env(self) -> dict[str, str]:
        """The settings that connect sayso through Socket Mode."""
        return {**self._common_env, "SAYSO_SLACK_APP_TOKEN": self.workspace.app_token}

    @property
    def _common_env(self) -> dict[str, str]:
        return {
            "SAYSO_SLACK_API_URL": f"{self.url}/api/",
            "SAYSO_SLACK_BOT_TOKEN": self.workspace.bot_token,
        }

    # Arranging the workspace

    def add_channel(
        self, id: str, name: str, bot_is_member: bool = True, *, private: bool = False
    ) -> None:
        with self.workspace.lock:
            self.workspace.channels[id] = Channel(id, name, bot_is_member, private)

    def archive_channel(self, channel: str) -> None:
        with self.workspace.lock:
            self.workspace.channels[channel].archived = True

    def delete_channel(self, channel: str) -> None:
        with self.workspace.lock:
            del self.workspace.channels[channel]

    def delete_message(self, message: Message) -> None:
        with self.workspace.lock:
            del self.workspace.channels[message.channel].messages[message.ts]

    def add_user(
        self,
        email: str | None,
        name: str,
        *,
        guest: bool = False,
        bot: bool = False,
        deactivated: bool = False,
        team_id: str = TEAM_ID,
        enterprise_id: str | None = None,
    ) -> User:
        """Add an account. Another `team_id` makes it someone met in a shared channel."""
        with self.workspace.lock:
            id = f"U{len(self.workspace.users):08}"
            user = User(id, email, name, team_id, enterprise_id, guest, bot, deactivated)
            self.workspace.users[id] = user
        return user

    # Looking at it

    def messages(self, channel: str) -> list[Message]:
        """The channel's messages, oldest first, without the replies in threads."""
        return self._thread_of(channel, None)

    def replies(self, message: Message) -> list[Message]:
        return self._thread_of(message.channel, message.ts)

    def private_messages(self, user: User) -> list[str]:
        """What only this person was shown, oldest first."""
        with self.workspace.lock:
            return [message.text for to, message in self.workspace.ephemeral if to == user.id]

    @property
    def notified(self) -> list[str]:
        """Whom the app's messages mentioned: user ids, `here`, `channel` or `everyone`."""
        with self.workspace.lock:
            return list(self.workspace.notified)

    @property
    def socket_connected(self) -> bool:
        return self._hub.connected

    # Acting in it

    def click(self, user: User, message: Message, label: str) -> int:
        """Press a button, even on an old snapshot. Returns what `deliver` does."""
        return self.deliver(self.click_payload(user, message, label))

    def click_payload(self, user: User, message: Message, label: str) -> Json:
        button = next((b for b in message.reading.buttons if b.label == label), None)
        if button is None:
            raise LookupError(f"The message has no {label!r} button, only {message.buttons}.")
        key = secrets.token_hex(16)
        with self.workspace.lock:
            self.workspace.response_urls[key] = ResponseUrl(user.id, message)
        response_url = f"{self.url}/actions/{key}"
        return payloads.block_actions(self.workspace, user, message, button, response_url)

    def invite_bot(self, channel: str) -> int:
        with self.workspace.lock:
            self.workspace.channels[channel].bot_is_member = True
        return self.join(self.workspace.users[BOT_USER_ID], channel)

    def join(self, user: User, channel: str) -> int:
        return self.send_event(
            {"type": "member_joined_channel", "user": user.id, "channel": channel, "team": TEAM_ID}
        )

    def say(self, user: User, channel: str, text: str, *, thread: Message | None = None) -> Message:
        """Write in a channel. The app is not told, since it does not subscribe to messages."""
        with self.workspace.lock:
            ts, thread_ts = self.workspace.next_ts(), thread.ts if thread else None
            return self.workspace.save(Message(channel, ts, user.id, text, thread_ts=thread_ts))

    def mention_bot(
        self, user: User, channel: str, text: str = "", *, thread: Message | None = None
    ) -> Message:
        message = self.say(user, channel, f"<@{BOT_USER_ID}> {text}".strip(), thread=thread)
        self.send_event(
            {**message.to_json(), "type": "app_mention", "channel": channel, "team": user.team_id}
        )
        return message

    def send_event(self, event: Json) -> int:
        """Deliver an event, retrying as often as Slack does but without its minutes of waiting."""
        payload = payloads.event_callback(self.workspace, event)
        for retry in range(callbacks.EVENT_RETRIES + 1):
            status = self.deliver(payload, retry=retry)
            if 200 <= status < 300:
                break
        return status

    def deliver(self, payload: Json, *, retry: int = 0) -> int:
        """Send one callback. Returns the HTTP status, 200 for a socket's ack, or `NO_ANSWER`."""
        self.last_callback = payload
        return self.call(self._deliver(payload, retry))

    def sign(self, body: bytes, *, timestamp: float | None = None) -> dict[str, str]:
        """The headers with which Slack would send this body."""
        return callbacks.signature_headers(self.workspace.signing_secret, body, timestamp)

    def refresh_sockets(self) -> None:
        """Tell the app to reconnect. Nothing is delivered to it until it has."""
        self.call(self._hub.refresh())

    def _thread_of(self, channel: str, thread_ts: str | None) -> list[Message]:
        with self.workspace.lock:
            messages = self.workspace.channels[channel].messages.values()
            return [message for message in messages if message.thread_ts == thread_ts]

    async def _deliver(self, payload: Json, retry: int) -> int:
        deadline = self.ack_deadline
        if self._hub.connected:
            return await callbacks.send_by_socket(
                self._hub, payload, retry=retry, deadline=deadline
            )
        if self.callback_url is None:
            return callbacks.NO_ANSWER
        secret = self.workspace.signing_secret
        return await callbacks.send_by_http(
            self.callback_url, secret, payload, retry=retry, deadline=deadline
        )

    async def _serve_api(self, request: web.Request) -> web.StreamResponse:
        method = request.match_info["method"]
        form = await request.post()
        args: Json = {**request.query, **form}
        if request.content_type == "application/json" and method in READS_JSON:
            try:
                args |= await _json_object(request)
            except ApiError as error:
                return web.json_response(error.body)
        scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
        token = bearer if scheme == "Bearer" else str(form.get("token", ""))

        async def handle() -> web.Response:
            return web.json_response(self._api.call(method, token, args))

        return await self.faults.serve(request, method, args.get("channel"), handle)

    async def _serve_response_url(self, request: web.Request) -> web.StreamResponse:
        key = request.match_info["key"]

        async def handle() -> web.Response:
            try:
                self._api.respond(key, await _json_object(request))
            except ApiError as error:
                gone = error.body["error"] in ("used_url", "invalid_token")
                return web.json_response(error.body, status=404 if gone else 400)
            return web.json_response({"ok": True})

        url = self.workspace.response_urls.get(key)
        channel = url.message.channel if url else None
        return await self.faults.serve(request, "response_url", channel, handle)


async def _json_object(request: web.Request) -> Json:
    try:
        body = await request.json() if await request.read() else {}
    except ValueError:
        raise ApiError("invalid_json") from None
    if not isinstance(body, dict):
        raise ApiError("json_not_object")
    return body
