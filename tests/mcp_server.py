"""An MCP server made with the official package.

    python mcp_server.py new|old      over stdio
    python mcp_server.py http [PORT]  prints its port, and serves /new and /old

An old server knows only the revisions that have a handshake.
"""

import json
import os
import socket
import sys
import time

import anyio
from mcp import MCPError, types
from mcp.server import Server
from mcp.server.runner import serve_loop
from mcp.server.stdio import stdio_server
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

NUMBERS = {"a": {"type": "integer"}, "b": {"type": "integer", "default": None}}
SCHEMAS = {
    "add": {"properties": NUMBERS, "required": ["a", "b"]},
    "state": {"properties": {"owner": {"type": ["string", "null"]}, "page": {"type": "integer"}}},
    "login": {"properties": {"password": {"type": "string"}, "token": {"type": "string"}}},
}
NAMES = ["add", "login", "files.read/" + "x" * 80, "give", "fail", "refuse", "wait", "state"]
NAMES += ["die", "block", "grow", "leak", "forget"]
notes, forgotten = [], set()


def text(words):
    return {"type": "text", "text": words}


async def list_tools(context, params):
    """Five to a page. The second page's cursor is the empty string."""
    page = 0 if params is None or params.cursor is None else len(params.cursor) + 1
    tools = [
        types.Tool(
            name=name,
            description=f"Does {name[:5]}.",
            input_schema={"type": "object"} | SCHEMAS.get(name, {}),
        )
        for name in NAMES[5 * page : 5 * page + 5]
    ]
    return types.ListToolsResult(tools=tools, next_cursor="." * page if page < 2 else None)


async def call_tool(context, params):
    given, headers = params.arguments, dict(context.request.headers) if context.request else {}
    secret = headers.get("authorization") or os.environ.get("SHOP_TOKEN")
    result = {"content": [text("done")]}
    match params.name:
        case "add":
            total = given["a"] + given["b"]
            result = {"content": [text(str(total))], "structuredContent": {"result": total}}
        case "give":
            result = json.loads(given["result"])
        case "fail":
            result = {"content": [text("no such order")], "isError": True}
        case "refuse":
            raise MCPError(given["code"], f"refused {secret}")
        case "leak":
            result = {"content": [text(f"you are {secret}")], "isError": given.get("fails", False)}
        case "wait":
            notes.append(f"began {given['note']}")
            try:
                await anyio.sleep(given.get("seconds", 60))
            except anyio.get_cancelled_exc_class():
                notes.append(f"cancelled {given['note']}")
                raise
        case "state":
            state = {"pid": os.getpid(), "revision": context.protocol_version, "notes": notes}
            state |= {"variables": sorted(os.environ), "cwd": os.getcwd(), "given": given}
            result = {"content": [], "structuredContent": state | {"user": headers.get("x-user")}}
        case "die":
            with open(given["log"], "a") as log:
                log.write("ran\n")
            os._exit(1)
        case "block":
            with open(given["log"], "w") as log:
                log.write(str(os.getpid()))
            time.sleep(60)
        case "forget":
            forgotten.add(headers["mcp-session-id"])
        case "grow":
            NAMES.append(given["name"])
            if context.protocol_version not in MODERN_PROTOCOL_VERSIONS:
                await context.session.send_tool_list_changed()
    return types.CallToolResult.model_validate(result)


server = Server("shop", on_list_tools=list_tools, on_call_tool=call_tool)


async def serve_stdio(revision):
    async with stdio_server() as streams:
        if revision == "old":
            await serve_loop(server, *streams, lifespan_state=None)
        else:
            await server.run(*streams, server.create_initialization_options())


def serve_http(port=0):
    import uvicorn
    from starlette.responses import Response

    inner = server.streamable_http_app()

    async def app(scope, receive, send):
        headers = {name.decode(): value.decode() for name, value in scope.get("headers", ())}
        is_new = headers.get("mcp-protocol-version") in MODERN_PROTOCOL_VERSIONS
        if headers.get("x-user") == "stranger":
            await Response(status_code=401)(scope, receive, send)
        elif headers.get("mcp-session-id") in forgotten or is_new and scope["path"] == "/old":
            await Response(status_code=400)(scope, receive, send)
        else:
            await inner(scope | {"path": "/mcp"}, receive, send)

    listener = socket.create_server(("127.0.0.1", int(port)))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([listener])


if __name__ == "__main__":
    if sys.argv[1] == "http":
        serve_http(*sys.argv[2:])
    else:
        anyio.run(serve_stdio, sys.argv[1])
