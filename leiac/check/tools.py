"""Tools that lack a part, do not fit their function, share a name, or are no tools."""

from collections.abc import Iterator

from leia_runtime.tooling import COMMAND_FIELDS, MCP_FIELDS, URL_FIELDS

from ..diagnostics import Diagnostic, nearest
from ..syntax import tree
from .definitions import AGENT_AS_TOOL, Tool, agents_in, tool_lists, tools_in
from .subject import Subject, argument, key_of, listing
from .tags import tag_of

_REQUIRED = {"tool": ("name", "fn"), "agent": ("name",)}


def check(subject: Subject) -> Iterator[Diagnostic]:
    for tag, required in _REQUIRED.items():
        for block, body in subject.blocks(tag):
            for name in required:
                is_supplied = name == "fn" and _may_be_extern(subject, body)
                if subject.is_whole(body) and not (subject.field(body, name) or is_supplied):
                    message, hint = f"this {tag} has no `{name}`", f"add `{name}: ...` to it"
                    yield subject.error("missing-field", message, tag_of(block), hint)
    for tool in tools_in(subject):
        yield from _parameters(subject, tool)
        yield from _extern(subject, tool)
        yield from _approve(subject, tool.options)
    for _, call in subject.calls(*AGENT_AS_TOOL):
        yield from _approve(subject, argument(call, 1))
    for _, call in subject.calls("llm.mcp"):
        yield from _server(subject, call)
        yield from _approve(subject, argument(call, 0))
    yield from _duplicates(subject)
    yield from _strays(subject)


def _may_be_extern(subject: Subject, options: tree.Expression | None) -> bool:
    extern = subject.value(subject.field(options, "extern"))
    return extern is not None and not (type(extern) is tree.Constant and extern.value is False)


def _extern(subject: Subject, tool: Tool) -> Iterator[Diagnostic]:
    if (given := subject.field(tool.options, "extern")) is None:
        return
    extern = subject.value(given)
    if type(extern) is tree.Function or _is_data(extern):
        hint = "write `extern: true`, and Python binds a function to the tool's `name`"
        yield subject.error("bad-tool", "`extern` is true or false", given, hint)
    elif type(extern) is tree.Constant and extern.value and tool.function:
        hint = "remove the function, or else `extern`"
        yield subject.error("bad-tool", "an extern tool gets its body from Python", given, hint)


def _approve(subject: Subject, options: tree.Expression | None) -> Iterator[Diagnostic]:
    if (given := subject.field(options, "approve")) is None:
        return
    rule, hint = subject.value(given), "as in `func(call) { return call.args.amount > 100 }`"
    if _is_data(rule):
        message = "`approve` is true, false or a function of the call"
        yield subject.error("bad-tool", message, given, hint)
    elif type(rule) is tree.Function and len(rule.parameters) > 1:
        message = "`approve` is given the call, not the tool's arguments"
        yield subject.warning("tool-params", message, rule.parameters[1], hint)


def _is_data(value: tree.Expression | None) -> bool:
    """Whether this is certainly a text, a number or a table."""
    if type(value) is tree.Constant:
        return value.value is not None and type(value.value) is not bool
    return type(value) is tree.TableLiteral


def _server(subject: Subject, call: tree.Call) -> Iterator[Diagnostic]:
    options = argument(call, 0)
    fields = subject.fields(options)
    is_whole = options is None or subject.is_whole(options)
    if is_whole and fields.keys().isdisjoint(["command", "url"]):
        message, hint = "this server has no `command` or `url`", "add one of them to it"
        yield subject.error("missing-field", message, call.callee, hint)
    for name in sorted(fields.keys() - MCP_FIELDS):
        hint = f"its fields are {', '.join(sorted(MCP_FIELDS))}"
        message = f"a server has no field `{name}`"
        fault = subject.error("bad-server", message, key_of(fields[name]), hint)
        yield fault.suggesting(name, nearest(name, MCP_FIELDS))
    if local := sorted(fields.keys() & COMMAND_FIELDS):
        for name in sorted(fields.keys() & URL_FIELDS):
            hint = "a server has `command`, `env` and `cwd`, or else `url` and `headers`"
            message = f"`{name}` does not go with `{local[0]}`"
            yield subject.error("bad-server", message, key_of(fields[name]), hint)
    for name in ("command", "only"):
        if name in fields and subject.text(fields[name].value) is not None:
            message, hint = f"`{name}` takes a list", 'write each word apart, as in `["a", "b"]`'
            yield subject.error("bad-server", message, fields[name].value, hint)


def _parameters(subject: Subject, tool: Tool) -> Iterator[Diagnostic]:
    function, given = subject.value(tool.function), subject.field(tool.options, "params")
    if type(function) is not tree.Function or tool.function is None:
        return
    if not all(each is None or subject.is_whole(each) for each in (tool.options, given)):
        return
    offered = [subject.text(each) or "?" for each in subject.items(given)]
    offered = offered or [*subject.fields(given)]
    taken = [each.name for each in function.parameters]
    if offered:
        fault = _misfit(offered, taken, function.variadic)
    elif subject.field(tool.options, "schema"):
        fault = _unfilled(taken[1:])  # The first is given all the arguments, as a table.
    else:
        is_read = any(subject.scopes.variables[each].reads for each in function.parameters)
        fault = "the tool has no `params`, so the model is offered none" if is_read else None
    if fault:
        wanted = ", ".join(f'"{name}"' for name in taken)
        hint = f"arguments are passed in the order of `params`; the function fits [{wanted}]"
        place = given or (function.parameters[0] if function is tool.function else tool.function)
        yield subject.warning("tool-params", fault, place, hint)


def _misfit(offered: list[str], taken: list[str], variadic: bool) -> str | None:
    """Other names are no fault, but the same name in another place is."""
    places = {name: place for place, name in enumerate(taken) if name != "_"}
    for place, name in enumerate(offered[: len(taken)]):
        if places.get(name, place) != place:
            return f"the model's `{name}` is passed as the function's `{taken[place]}`"
    if len(offered) > len(taken) and not variadic:
        return f"the function has no parameter for {listing(offered[len(taken) :])}"
    return _unfilled(taken[len(offered) :])


def _unfilled(parameters: list[str]) -> str | None:
    names = [name for name in parameters if not name.startswith("_")]
    return f"nothing in `params` fills the function's {listing(names)}" if names else None


def _duplicates(subject: Subject) -> Iterator[Diagnostic]:
    names: dict[tree.Expression | None, tree.Expression | None] = {}
    names |= {each.node: each.name for each in tools_in(subject)}
    names |= {each.node: each.name for each in agents_in(subject)}
    for _, call in subject.calls(*AGENT_AS_TOOL):
        options, own = argument(call, 1), names.get(subject.value(argument(call, 0)))
        if options is None or subject.is_whole(options):
            names[call] = subject.field(options, "name") or own
    for tools in tool_lists(subject):
        first: dict[str, tree.Expression] = {}
        for item in subject.items(tools):
            name = subject.text(names.get(subject.value(item)))
            if name and first.setdefault(name, item) is not item:
                line = subject.line(subject.value(first[name]) or item)
                message = f"this list already has a tool named `{name}`"
                hint = f"only the one from line {line} is ever called: rename or remove this one"
                yield subject.warning("duplicate-tool", message, item, hint)


def _strays(subject: Subject) -> Iterator[Diagnostic]:
    """What a block's `tools` field holds that the model would never be offered."""
    tools = {each.node for each in tools_in(subject)} | {each.node for each in agents_in(subject)}
    for _, body in [*subject.blocks("agent"), *subject.blocks("turn")]:
        if (given := subject.field(body, "tools")) is None:
            continue
        if subject.value(given) in tools:
            name = given.name if type(given) is tree.Name else "..."
            yield subject.warning("not-a-tool", "`tools` takes a list", given, f"write `[{name}]`")
        for item in [given, *subject.items(given)]:
            if type(subject.value(item)) is tree.Function:
                message, hint = "a function is no tool", "wrap it: `tool { name, params, fn }`"
            elif subject.text(item) is not None:
                message, hint = "a string is no tool", "give the tool itself, not its name"
            else:
                continue
            yield subject.warning("not-a-tool", message, item, hint)
