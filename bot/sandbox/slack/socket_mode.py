"""Slack's end of Socket Mode. Everything here runs on the simulator's loop."""

import asyncio
import secrets
import uuid

from aiohttp import WSMsgType, web

from sayso.bot.sandbox.slack.reading import Json
from sayso.bot.sandbox.slack.workspace import APP_ID


class SocketHub:
    def __init__(self, url: str) -> None:
        self._url = url
        self._tickets: set[str] = set()
        self._sockets: list[web.WebSocketResponse] = []
        self._unacknowledged: dict[str, asyncio.Event] = {}

    @property
    def connected(self) -> bool:
        return bool(self._sockets)

    def issue_url(self) -> str:
        ticket = secrets.token_hex(16)
        self._tickets.add(ticket)
        return f"{self._url}?ticket={ticket}&app_id={APP_ID}"

    async def serve(self, request: web.Request) -> web.StreamResponse:
        ticket = request.query.get("ticket", "")
        if ticket not in self._tickets:
            raise web.HTTPUnauthorized
        self._tickets.remove(ticket)
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"type": "hello", "connection_info": {"app_id": APP_ID}})
        self._sockets.append(socket)
        try:
            async for frame in socket:
                if frame.type is WSMsgType.TEXT and (
                    waiting := self._unacknowledged.get(frame.json().get("envelope_id"))
                ):
                    waiting.set()
        except ConnectionError:
            pass  # The connection dropped while a ping was being answered.
        finally:
            if socket in self._sockets:
                self._sockets.remove(socket)
        return socket

    async def send(self, envelope: Json) -> None:
        """Send an envelope on the newest connection, and wait for its acknowledgement."""
        envelope_id = str(uuid.uuid4())
        acknowledged = self._unacknowledged[envelope_id] = asyncio.Event()
        try:
            await self._sockets[-1].send_json({"envelope_id": envelope_id, **envelope})
            await acknowledged.wait()
        finally:
            del self._unacknowledged[envelope_id]

    async def refresh(self) -> None:
        """Retire every connection, as Slack does every few hours."""
        retired, self._sockets = self._sockets, []
        for socket in retired:
            await socket.send_json({"type": "disconnect", "reason": "refresh_requested"})
