"""Turns HTTP into calls of the operations, and errors into JSON."""

import json
import logging
from collections.abc import Mapping
from functools import partial
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from sayso.bot.api.openapi import MAX_KEY_LENGTH, describe
from sayso.bot.api.operations import OPERATIONS, Call, Operation
from sayso.bot.api.shapes import Error
from sayso.bot.http_errors import TooLarge, Unauthorized, status_of
from sayso.engine.errors import Invalid, InvalidFields, SaysoError
from sayso.engine.resources import TaskResource
from sayso.engine.services.engine import Engine
from sayso.engine.services.tasks import AlreadyResolved
from sayso.engine.store.credentials import Credential, Kind
from sayso.engine.store.database import DatabaseFault
from sayso.engine.values import MAX_DEPTH, check_data, well_formed

log = logging.getLogger(__name__)

MAX_BODY_BYTES = 2**20
_PRIVATE = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


def build_api(engine: Engine) -> Starlette:
    description = describe(engine.context.public_url)
    routes = [Route("/openapi.json", lambda _: JSONResponse(description))]
    for operation in OPERATIONS:
        endpoint = partial(_serve, engine, operation)
        routes.append(Route(operation.path, endpoint, methods=[operation.method]))
    api = Starlette(
        routes=routes,
        exception_handlers={
            SaysoError: partial(_refuse, engine),
            HTTPException: _no_route,
            ClientDisconnect: lambda *_: Response(status_code=400),
            Exception: _unexpected,
        },
    )
    # Such a redirect would be built from the Host header, not from the public URL.
    api.router.redirect_slashes = False
    return api


async def _serve(engine: Engine, operation: Operation, request: Request) -> Response:
    token = await _authenticate(engine, request)
    key = request.headers.get("idempotency-key") or None
    if key and len(key) > MAX_KEY_LENGTH:
        raise Invalid(f"Idempotency-Key: should have at most {MAX_KEY_LENGTH} characters")
    query = operation.query.parse({k: v for k, v in request.query_params.items() if v})
    content = await _read(request)
    body = operation.body.parse(_json_object(content)) if operation.body else None
    call = Call(engine, token, request.path_params, query, body, key)
    result = await operation.handler(call)
    if isinstance(result, Response):
        return result
    status = 201 if call.created else 200
    return Response(result.model_dump_json(), status, _PRIVATE, "application/json")


async def _authenticate(engine: Engine, request: Request) -> Credential:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        raise Unauthorized("Send a token, as in: Authorization: Bearer TOKEN")
    if credential := await engine.access.check(Kind.TOKEN, token.strip()):
        return credential
    raise Unauthorized("This token is unknown, has expired or was revoked.")


async def _read(request: Request) -> bytes:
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
    for key, value in body.items():
        try:
            check_data(value)
        except ValueError as error:
            raise InvalidFields.at(key, str(error)) from None
    return body


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Parsers differ on which of two equal keys wins, and an answer must not depend on that."""
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise InvalidFields.at(key, "this key is repeated")
        found[key] = value
    return found


def _refuse(engine: Engine, _: Request, error: Exception) -> Response:
    assert isinstance(error, SaysoError)
    body = Error(detail=well_formed(str(error))[:2000], code=error.code)
    if isinstance(error, AlreadyResolved):
        record = error.record
        body.task = TaskResource.of(record.task, record.deliveries, engine.context.public_url)
    if isinstance(error, DatabaseFault):
        log.error("A request could not use the database: %s", error.cause)
    status = status_of(error)
    return _error(body, status, {"WWW-Authenticate": "Bearer"} if status == 401 else None)


def _no_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    if error.status_code == 405:
        body = Error(detail=f"This route does not take {request.method}.", code="wrong_method")
    else:
        body = Error(detail="There is no such route. See /api/openapi.json.", code="not_found")
    return _error(body, error.status_code, error.headers)


def _unexpected(_: Request, error: Exception) -> Response:
    return _error(Error(detail="Something went wrong; see the server's log.", code="internal"), 500)


def _error(body: Error, status: int, headers: Mapping[str, str] | None = None) -> Response:
    content = body.model_dump_json(exclude=None if body.task else {"task"})
    return Response(content, status, {**_PRIVATE, **(headers or {})}, "application/json")
