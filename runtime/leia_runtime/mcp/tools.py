"""`llm.mcp`, and the tools that its value stands for in a list."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from ..agents.messages import TAKES_NULLS
from ..agents.tools import SERVER, make_tool
from ..agents.values import data_of, failure, invalid, read_fields, text_of, updated
from ..host import deadline
from ..host.effects import Effect, perform
from ..shapes.arguments import argument_faults
from ..values.arguments import need_table
from ..values.convert import from_python
from ..values.errors import ModelError
from ..values.faults import error_value
from ..values.kinds import is_function
from ..values.results import Results, Value
from ..values.table import List, Table, fields_of
from .results import error_text_of, value_of
from .settings import Settings, read_settings, require_usable


def mcp(given: Value = None, *_: Value) -> Table:
    """It starts nothing. The settings stay inside a function, where printing cannot show them."""
    fields = given if type(given) is dict else fields_of(need_table(given, "llm.mcp", 1))
    settings = read_settings(read_fields(fields))
    server = Table(name=settings.name, requires=List(settings.capability))
    server[SERVER] = _Server(settings).expand
    return server


class _Server:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @staticmethod
    def behind(item: Table) -> "_Server | None":
        return getattr(item[SERVER], "__self__", None)

    def expand(self, listed: list[Table]) -> list[Table]:
        """The list with each server, this one and any other, replaced by its tools.

        A server's tool whose name is not unique in the list gets the server's name in front.
        """
        servers = {item: server for item in listed if (server := self.behind(item))}
        offers = {item: server.offered() for item, server in servers.items()}
        names = Counter(text_of(item["name"]) for item in listed if item not in servers)
        names.update(tool["name"] for offer in offers.values() for tool in offer)
        taken, tools = set(names), []
        for item in listed:
            if item not in servers:
                tools.append(item)
            for tool in offers.pop(item, ()):
                server, name = servers[item], tool["name"]
                if names[name] > 1:
                    taken.add(name := _unused(f"{server.settings.name}_{name}", taken))
                tools.append(server.tool(name, tool))
        return tools

    def offered(self) -> list[dict[str, Any]]:
        """The server's descriptions of the tools that the model gets. Raises ModelError."""
        only = self.settings.only
        outcome = self._ask({"method": "tools/list"} | ({} if only is None else {"only": [*only]}))
        if error := outcome.get("error"):
            raise ModelError(error["kind"], error["message"])
        tools = {tool["name"]: tool for tool in outcome["tools"]}
        if missing := [name for name in only or () if name not in tools]:
            raise invalid(
                f"MCP server {self.settings.name} has no tool {', '.join(missing)}: "
                f"it has {', '.join(tools) or 'none'}"
            )
        return [tool for name, tool in tools.items() if only is None or name in only]

    def tool(self, name: str, described: dict[str, Any]) -> Table:
        own_name, approve = described["name"], self.settings.approve
        if is_function(approve):
            approve = partial(_under_own_name, approve, own_name)
        options = {
            "description": described["description"],
            "schema": from_python(described["inputSchema"], null_fields=True),
            "approve": approve,
        }
        tool = make_tool(name, partial(self._call, own_name, described["inputSchema"]), options)
        tool[TAKES_NULLS] = True
        return tool

    def _call(self, name: str, schema: Any, given: Value = None, *_: Value) -> tuple[Value, Value]:
        if type(arguments := data_of(given) or {}) is not dict:
            return None, failure("validation", f"bad arguments for {name}: an object expected")
        # Models write null for an argument that they mean to leave out.
        for key in [key for key, value in arguments.items() if value is None]:
            if argument_faults({key: None}, _only_property(schema, key)):
                del arguments[key]
        try:
            outcome = self._ask({"method": "tools/call", "tool": name, "arguments": arguments})
        except ModelError as refusal:
            return None, error_value(refusal)
        if error := outcome.get("error"):
            return None, from_python(error)
        if outcome.get("isError"):
            return None, failure("user", error_text_of(outcome))
        return value_of(outcome)

    def _ask(self, request: dict[str, Any]) -> dict[str, Any]:
        settings = self.settings
        address = settings.address()
        deadline.check()

        def act() -> dict[str, Any]:
            require_usable(address)
            from .background import ask

            return ask(settings, address, request)

        outcome: dict[str, Any] = perform(Effect("mcp", {"server": settings.name} | request), act)
        return outcome


def _only_property(schema: dict[str, Any], name: str) -> dict[str, Any]:
    kept = ("type", "properties", "$defs", "definitions")
    return {key: schema[key] for key in kept if key in schema} | {"required": [name]}


def _unused(stem: str, taken: set[str]) -> str:
    name, number = stem, 1
    while name in taken:
        name = f"{stem}_{(number := number + 1)}"
    return name


def _under_own_name(approve: Callable[[Table], Results], name: str, call: Table) -> Results:
    """A rule about `delete` must hold also where the model knows that tool as `files_delete`."""
    return approve(updated(call, tool=name))
