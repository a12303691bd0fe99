"""The median time of a warm MCP call, through the runtime and with the bare package."""

import asyncio
import subprocess
import sys
from pathlib import Path
from statistics import median
from time import perf_counter

from mcp import Client, StdioServerParameters

from leia_runtime import from_python, llm
from leia_runtime.agents.tools import run_call, tools_of
from leia_runtime.mcp.background import close_all

SERVER = str(Path(__file__).parents[1] / "tests" / "mcp_server.py")
ARGUMENTS = {"a": 1, "b": 2}
CALLS = 300


async def compare(title, fields, target):
    """The two take turns, so that both meet the same load."""
    tools = tools_of(from_python([llm.mcp(fields)]))
    call = from_python({"tool": "add", "args": ARGUMENTS})
    bare, ours = [], []
    async with Client(target) as client:
        for _ in range(CALLS):
            start = perf_counter()
            await client.call_tool("add", ARGUMENTS)
            middle = perf_counter()
            assert run_call(call, tools) == (3, None)
            ours.append(perf_counter() - middle)
            bare.append(middle - start)
    print(f"{title}: leiac {median(ours) * 1e3:.2f} ms, the package {median(bare) * 1e3:.2f} ms")


def main():
    with subprocess.Popen([sys.executable, SERVER, "http"], stdout=subprocess.PIPE) as server:
        try:
            port = int(server.stdout.readline())
            for revision in ("new", "old"):
                child = StdioServerParameters(command=sys.executable, args=[SERVER, revision])
                fields = {"command": [child.command, *child.args]}
                asyncio.run(compare(f"stdio, {revision}", fields, child))
                url = f"http://127.0.0.1:{port}/{revision}"
                asyncio.run(compare(f"HTTP, {revision}", {"url": url}, url))
            close_all()
        finally:
            server.kill()


if __name__ == "__main__":
    main()
