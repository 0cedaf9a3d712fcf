"""Delivery of clicks and events to the app: signed HTTP requests, or Socket Mode envelopes."""

import asyncio
import hashlib
import hmac
import json
import time
from urllib.parse import urlencode

import aiohttp

from sayso.bot.sandbox.slack.reading import Json
from sayso.bot.sandbox.slack.socket_mode import SocketHub

NO_ANSWER = 0
"""In place of an HTTP status: the app could not be reached, or did not answer in time."""
EVENT_RETRIES = 3


def signature_headers(secret: str, body: bytes, timestamp: float | None = None) -> dict[str, str]:
    sent = str(int(time.time() if timestamp is None else timestamp))
    digest = hmac.new(secret.encode(), f"v0:{sent}:".encode() + body, hashlib.sha256)
    return {"X-Slack-Request-Timestamp": sent, "X-Slack-Signature": f"v0={digest.hexdigest()}"}


async def send_by_socket(hub: SocketHub, payload: Json, *, retry: int, deadline: float) -> int:
    envelope: Json = {"type": "interactive", "payload": payload, "accepts_response_payload": False}
    if _is_event(payload):
        envelope |= {"type": "events_api", "retry_attempt": retry}
    try:
        async with asyncio.timeout(deadline):
            await hub.send(envelope)
    except (TimeoutError, ConnectionError):
        return NO_ANSWER
    return 200


async def send_by_http(url: str, secret: str, payload: Json, *, retry: int, deadline: float) -> int:
    if _is_event(payload):
        body, media_type = json.dumps(payload), "application/json"
    else:
        body = urlencode({"payload": json.dumps(payload)})
        media_type = "application/x-www-form-urlencoded"
    headers = {"Content-Type": media_type, **signature_headers(secret, body.encode())}
    if retry:
        headers |= {"X-Slack-Retry-Num": str(retry), "X-Slack-Retry-Reason": "http_error"}
    try:
        async with (
            asyncio.timeout(deadline),
            aiohttp.request("POST", url, data=body.encode(), headers=headers) as response,
        ):
            return response.status
    except (TimeoutError, aiohttp.ClientError):
        return NO_ANSWER


def _is_event(payload: Json) -> bool:
    return payload.get("type") in ("event_callback", "url_verification")
