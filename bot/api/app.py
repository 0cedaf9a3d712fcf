"""Turns HTTP into calls of the operations."""

import json
from functools import partial
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from sayso.bot.api import responses, studio
from sayso.bot.api.openapi import describe
from sayso.bot.api.operations import OPERATIONS, Call, Operation
from sayso.bot.api.shapes import MAX_KEY_LENGTH, check_values
from sayso.bot.http_errors import TooLarge, Unauthorized
from sayso.engine.errors import Invalid, InvalidFields, SaysoError
from sayso.engine.services.engine import Engine
from sayso.engine.store.credentials import Credential, Kind
from sayso.engine.values import MAX_DEPTH

MAX_BODY_BYTES = 2**20


def build_api(engine: Engine) -> Starlette:
    operations = (*OPERATIONS, *studio.OPERATIONS)
    description = describe(operations, engine.context.public_url)
    routes = [Route("/openapi.json", lambda _: JSONResponse(description))]
    for operation in operations:
        endpoint = partial(_serve, engine, operation)
        routes.append(Route(operation.path, endpoint, methods=[operation.method]))
    api = Starlette(
        routes=routes,
        exception_handlers={
            SaysoError: partial(responses.refuse, engine),
            HTTPException: responses.no_route,
            ClientDisconnect: lambda *_: Response(status_code=400),
            Exception: responses.unexpected,
        },
    )
    # Such a redirect would be built from the Host header, not from the public URL.
    api.router.redirect_slashes = False
    return api


async def _serve(engine: Engine, operation: Operation, request: Request) -> Response:
    token = await authenticate(engine, request)
    key = request.headers.get("idempotency-key") or None
    if key and len(key) > MAX_KEY_LENGTH:
        raise Invalid(f"Idempotency-Key: should have at most {MAX_KEY_LENGTH} characters")
    query = operation.query.parse({k: v for k, v in request.query_params.items() if v})
    content = await read_body(request)
    body = operation.body.parse(_json_object(content)) if operation.body else None
    call = Call(engine, token, request.path_params, query, body, key)
    result = await operation.handler(call)
    if isinstance(result, Response):
        return result
    return responses.success(result, operation.status_if_new if call.created else 200)


async def authenticate(engine: Engine, request: Request) -> Credential:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        raise Unauthorized("Send a token, as in: Authorization: Bearer TOKEN")
    if credential := await engine.access.check(Kind.TOKEN, token.strip()):
        return credential
    raise Unauthorized("This token is unknown, has expired or was revoked.")


async def read_body(request: Request) -> bytes:
    content = bytearray()
    async for chunk in request.stream():
        content += chunk
        if len(content) > MAX_BODY_BYTES:
            raise TooLarge("The request's body is over 1 MiB.")
    return bytes(content)


def _json_object(content: bytes) -> dict[str, Any]:
    try:
        body = json.loads(content or b"{}", object_pairs_hook=_without_repeats)
    except ValueError as error:
        raise Invalid(f"The body is not valid JSON: {error}") from None
    except RecursionError:
        raise Invalid(f"The body is nested more than {MAX_DEPTH} levels deep.") from None
    if not isinstance(body, dict):
        raise Invalid("The body should be a JSON object.")
    return check_values(body)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Parsers differ on which of two equal keys wins, and an answer must not depend on that."""
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise InvalidFields.at(key, "this key is repeated")
        found[key] = value
    return found
