"""An MCP server for the tests. Run as a program, it speaks over stdio."""

import os
from pathlib import Path

import anyio
from mcp.server.mcpserver import Context, Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError


def shop(folder: Path) -> MCPServer:
    server = MCPServer("shop", log_level="CRITICAL")

    @server.tool(name="orders.find")
    def find(number: int, ctx: Context) -> dict[str, int | str]:
        """Find an order."""
        return {"number": number, "call": ctx.request_context.meta["sayso/call-id"]}

    @server.tool(structured_output=False)
    def label():
        return ["Fragile", Image(data=b"png", format="png")]

    @server.tool()
    def refuse(why: str) -> str:
        raise ToolError(why)

    @server.tool()
    def about() -> dict[str, object]:
        return {"pid": os.getpid(), "folder": str(Path.cwd()), "env": dict(os.environ)}

    @server.tool()
    async def wait(name: str) -> str:
        (folder / f"{name}.began").touch()
        while not (folder / f"{name}.go").exists():  # noqa: ASYNC110 - another process makes it
            await anyio.sleep(0.01)
        return name

    return server


if __name__ == "__main__":
    shop(Path()).run()
