"""Keeps a Socket Mode connection open for as long as the server runs."""

import asyncio
import logging
from typing import NoReturn

from pydantic import BaseModel
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp

from sayso.adapters.slack.api import TIMEOUT, SlackApi
from sayso.adapters.slack.sdk import sdk_logger
from sayso.engine.errors import SaysoError
from sayso.engine.ports import TryLater

log = logging.getLogger(__name__)

FIRST_WAIT = 0.5
LONGEST_WAIT = 60.0
CHECK_SECONDS = 5.0


class _Endpoint(BaseModel):
    url: str


async def stay_connected(app: AsyncApp, api: SlackApi, app_token: str) -> NoReturn:
    """The SDK handles Slack's routine reconnections. This starts afresh when those fail.

    Left alone, the SDK would retry one single-use URL for ever.
    """
    wait = FIRST_WAIT
    while True:
        try:
            await _listen(app, api, app_token)
        except SaysoError as error:
            log.warning("Slack's clicks cannot arrive, since Socket Mode is down. %s", error)
            asked = error.after if isinstance(error, TryLater) else None
            await asyncio.sleep(asked or wait)
            wait = min(wait * 2, LONGEST_WAIT)
        except Exception:
            log.exception("Slack's Socket Mode connection failed.")
            await asyncio.sleep(LONGEST_WAIT)
        else:
            log.warning("Lost the Socket Mode connection to Slack. Reconnecting.")
            wait = FIRST_WAIT


async def _listen(app: AsyncApp, api: SlackApi, app_token: str) -> None:
    """Connect, and return when the connection is lost."""
    endpoint = await api.call("apps.connections.open", _Endpoint)
    # The SDK's errors here quote the URL, which is a credential.
    logger = sdk_logger("socket", logging.CRITICAL)
    handler = AsyncSocketModeHandler(app, app_token, logger=logger)
    socket = handler.client
    socket.wss_uri, socket.proxy = endpoint.url, api.client.proxy
    try:
        async with asyncio.timeout(TIMEOUT):
            await socket.connect()  # type: ignore[no-untyped-call]
        log.info("Connected to Slack in Socket Mode.")
        # One miss may be the middle of a routine reconnection.
        misses = 0
        while misses < 2:
            await asyncio.sleep(CHECK_SECONDS)
            misses = 0 if await socket.is_connected() else misses + 1
    except TimeoutError:
        raise TryLater("Cannot open a WebSocket to Slack. Check the firewall or proxy.") from None
    finally:
        await socket.close()  # type: ignore[no-untyped-call]
