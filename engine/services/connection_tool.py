"""A connection as a tool: its arguments are the call's body."""

from pydantic import JsonValue

from sayso.engine.agent_config import ToolConfig
from sayso.engine.agent_ports import ToolSpec
from sayso.engine.call_target import path_of
from sayso.engine.errors import Invalid
from sayso.engine.ports import CallRequest, Connection, Permanent
from sayso.engine.services.caller import fault_in
from sayso.engine.values import as_text
from sayso.engine.view import shorten

QUOTED_BODY = 2000


class ConnectionTool:
    def __init__(self, name: str, terms: ToolConfig, connection: Connection) -> None:
        self._name = name
        self._terms = terms
        self._connection = connection

    async def specs(self) -> list[ToolSpec]:
        return [ToolSpec(self._name, self._terms.description, self._terms.parameters)]

    async def call(self, name: str, args: dict[str, JsonValue], call_id: str) -> JsonValue:
        method = self._terms.method
        try:
            path = path_of(self._terms.path, {"args": args})
        except Invalid as error:
            raise Permanent(str(error)) from None
        body = None if method in ("GET", "DELETE") else args
        response = await self._connection.send(CallRequest(call_id, method, path, body))
        fault = fault_in(response, self._name)
        if isinstance(fault, Permanent) and response.body:
            raise Permanent(f"{fault}: {shorten(as_text(response.body), QUOTED_BODY)}")
        if fault:
            raise fault
        return response.body
