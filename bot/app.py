"""Wires the engine, the adapters and the routes into one ASGI application."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from urllib.parse import unquote, urlsplit

import sqlalchemy as sa
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.types import ASGIApp, Receive, Scope, Send

from sayso.adapters.platform import Platform
from sayso.adapters.webhooks.connection import WebhookConnection
from sayso.bot.api.app import MAX_BODY_BYTES, build_api
from sayso.bot.installation import open_database, read_config
from sayso.bot.platforms import PLATFORMS
from sayso.bot.settings import ServerSettings
from sayso.bot.web import build_pages
from sayso.engine.errors import Unavailable
from sayso.engine.services.context import Clock, utc_now
from sayso.engine.services.engine import Engine
from sayso.engine.workflow_files import load_workflows, workflow_paths


class Sayso:
    """One installation, ready to serve. Bad settings or files raise before anything is stored."""

    def __init__(self, env: Mapping[str, str], own_url: str, clock: Clock = utc_now) -> None:
        """`own_url` is where the server listens, for links when no public URL is set."""
        settings = ServerSettings.read(env)
        config = read_config(settings)
        self._workflows = load_workflows(workflow_paths(settings.workflows), config)
        self._connections = {
            name: WebhookConnection(name, entry, env) for name, entry in config.connections.items()
        }
        self.chats = {name: chat for name, p in PLATFORMS.items() if (chat := p.connect(env))}
        self.secrets = [
            *settings.secrets(),
            *(secret for p in PLATFORMS.values() for secret in p.settings.read(env).secrets()),
            *(secret for each in self._connections.values() for secret in each.secrets),
        ]
        self.public_url = settings.public_url or own_url
        self.engine = Engine(open_database(settings), config, self.public_url, clock)

    def prepare(self) -> None:
        self.engine.prepare(self._workflows)

    def asgi(self, extra_routes: Sequence[BaseRoute] = ()) -> Starlette:
        callbacks = [
            Route(
                platform.callback_path,
                partial(self._callback, platform),
                methods=["POST"],
                max_body_size=MAX_BODY_BYTES,
            )
            for platform in PLATFORMS.values()
        ]
        return Starlette(
            routes=[
                Route("/healthz", self._health),
                Mount("/api", build_api(self.engine)),
                *callbacks,
                *extra_routes,
                Mount("/", build_pages(self.engine)),
            ],
            middleware=[Middleware(SubPath, unquote(urlsplit(self.public_url).path))],
            exception_handlers={ClientDisconnect: lambda *_: Response(status_code=400)},
            lifespan=self._lifespan,
        )

    @asynccontextmanager
    async def _lifespan(self, _: Starlette) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            stack.callback(self.engine.context.database.close)
            for connection in self._connections.values():
                stack.push_async_callback(connection.aclose)
            for chat in self.chats.values():
                await stack.enter_async_context(chat.running(self.engine.desk))
            chats = {n: self.chats.get(n, p.missing_credentials) for n, p in PLATFORMS.items()}
            await stack.enter_async_context(self.engine.running(chats, self._connections))
            yield

    async def _callback(self, platform: Platform, request: Request) -> Response:
        if chat := self.chats.get(platform.name):
            return await chat.receive(request)
        return PlainTextResponse(platform.missing_credentials, 404)

    async def _health(self, _: Request) -> Response:
        try:
            await self.engine.context.database.read(lambda tx: tx.connection.scalar(sa.select(1)))
        except Unavailable as fault:
            return JSONResponse({"detail": str(fault), "code": fault.code}, 503)
        return JSONResponse({"status": "ok"})


class SubPath:
    """Serves beneath the public URL's path, whether a proxy keeps that prefix or strips it."""

    def __init__(self, app: ASGIApp, prefix: str) -> None:
        self._app = app
        self._prefix = prefix

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._prefix and scope["type"] == "http":
            path = scope["path"]
            if f"{path}/".startswith(f"{self._prefix}/"):
                path = path.removeprefix(self._prefix) or "/"
            scope = {**scope, "root_path": self._prefix, "path": self._prefix + path}
        await self._app(scope, receive, send)
