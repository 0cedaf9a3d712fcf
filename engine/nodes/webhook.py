"""The `webhook` node: calls a connection from the config."""

import re
from collections.abc import Iterator
from typing import Annotated, Literal
from urllib.parse import quote, unquote

from pydantic import BeforeValidator, Field, JsonValue

from sayso.engine.config import Config
from sayso.engine.durations import Duration, parse_duration
from sayso.engine.errors import InvalidFields, Problem, unknown
from sayso.engine.nodes.base import ERROR, Call, Finish, Node, Visit
from sayso.engine.ports import CallResponse
from sayso.engine.templates import render, render_path, template_problems
from sayso.engine.values import Text

RETRY_FOR = "24h"

Method = Annotated[
    Literal["POST", "PUT", "PATCH", "DELETE", "GET"],
    BeforeValidator(lambda value: value.upper() if isinstance(value, str) else value),
]


class WebhookNode(Node):
    connection: Text
    body: JsonValue = Field(None, alias="json")
    method: Method = "POST"
    path: Text = ""
    retry_for: Duration = RETRY_FOR

    outcomes = ("ok", ERROR)
    successes = ("ok",)

    def problems(self, config: Config) -> Iterator[Problem]:
        if self.connection not in config.connections:
            cause = unknown("connection", self.connection, config.connections)
            yield Problem(("connection",), cause)
        yield from template_problems(self.body, ("json",))
        yield from template_problems(self.path, ("path",))
        yield from _path_problems(self.path)

    def enter(self, visit: Visit) -> Call:
        path = render_path(self.path, visit.scope, ("path",))
        if problems := list(_path_problems(path)):
            raise InvalidFields(problems)
        return Call(
            connection=self.connection,
            method=self.method,
            path=quote(path, safe="/%?&=:@,+"),
            body=render(self.body, visit.scope, ("json",)),
            retry_for=parse_duration(self.retry_for),
        )

    @staticmethod
    def resume(response: CallResponse | None, fault: str | None) -> Finish:
        status, body = (response.status, response.body) if response else (None, None)
        if fault:
            return Finish.failed(fault, status=status, body=body)
        return Finish("ok", {"status": status, "body": body})


def _path_problems(path: str) -> Iterator[Problem]:
    # Decoded first, because some servers resolve "..%2F" as they do "../".
    segments = re.split(r"[/\\]", unquote(path.partition("?")[0]))
    if re.match(r"[A-Za-z]+://|//", path) or {".", ".."} & set(segments):
        yield Problem(("path",), "must stay beneath the connection's URL: no host, '.' or '..'")
