"""What a run sent and printed, as plain text.

Whatever an earlier request already sent is referred to, not shown again, so that one changed line
of a prompt is one changed line here.
"""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from leia_runtime import File, Message, Request, Tool
from leia_runtime.tooling import as_recorded

from ..project.boilerplate import MARK
from .runs import ReplayedRun, without_addresses


def render_transcript(name: str, run: ReplayedRun) -> str:
    """`name` is the source's. A run that did nothing to be seen gives an empty text."""
    writer = _Writer()
    sections = [writer.request(record.exchange.request) for record in run.records]
    if run.printed:
        sections.append(["== printed ==", *_text(run.printed.removesuffix("\n"))])
    if run.failure:
        sections.append(["== failed ==", *_text(run.failure)])
    if not sections:
        return ""
    header = [f"{MARK} from {visible(name)}. What a replayed run sends and prints."]
    return without_addresses("\n\n".join(map("\n".join, [header, *sections]))) + "\n"


def visible(line: str) -> str:
    """The line, with escapes for what a terminal would obey or an editor would hide."""
    if line.isprintable():
        return line
    return "".join(c if c.isprintable() or c == "\t" else ascii(c)[1:-1] for c in line)


class _Writer:
    def __init__(self) -> None:
        self._number = 0
        self._first_shown: dict[tuple[str, ...], str] = {}
        # A tree of the conversations so far. A node is a request's number and a message's place.
        self._following: dict[tuple[tuple[int, int], tuple[str, ...]], tuple[int, int]] = {}

    def request(self, request: Request) -> list[str]:
        self._number += 1
        lines = [f"== request {self._number} ==", *_settings(request)]
        place = f"request {self._number}"
        for text in request.embedding.texts if request.embedding else ():
            lines += ["embed:", *_text(text)]
        for tool in request.tools:
            lines += self._once(_tool(tool), place)
        output = None if request.shape_in_prompt else request.output_shape
        for title, shape in ("output", output), ("format", request.response_format):
            if shape is not None:
                lines += self._once([f"{title}:", *_json(shape)], place)
        return lines + self._messages(request.messages)

    def _messages(self, messages: Sequence[Message]) -> list[str]:
        node = repeated = (0, 0)
        lines: list[str] = []
        for place, message in enumerate(messages, 1):
            block = _message(message)
            node = self._following.setdefault((node, tuple(block)), (self._number, place))
            if node[0] != self._number:
                repeated = node
            elif len(block) > 2:
                lines += self._once(block, f"message {place} of request {self._number}")
            else:
                lines += block
        number, count = repeated
        which = "message 1" if count == 1 else f"messages 1 to {count}"
        return [f"({which} as in request {number})", *lines] if count else lines

    def _once(self, block: list[str], place: str) -> list[str]:
        first = self._first_shown.setdefault(tuple(block), place)
        return block if first == place or not block[1:] else [f"{block[0]} as in {first}"]


def _settings(request: Request) -> Iterator[str]:
    model = request.model or request.default_model
    names = " -> ".join(dict.fromkeys(filter(None, [request.alias, model])))
    yield visible(f"model: {names or '(default)'}")
    settings = {
        "reasoning": request.reasoning or None,
        "cache": request.cache or None,
        "temperature": request.temperature,
        "top_p": request.top_p,
        "max_tokens": request.max_tokens or None,
        "stop": list(request.stop) or None,
        "stream": request.stream or None,
        "force_tool": request.force_tool or None,
        "metadata": request.metadata or None,
    }
    if wanted := request.embedding:
        settings |= {"purpose": wanted.purpose or None, "dimensions": wanted.dimensions or None}
    for name, value in settings.items():
        if value is not None:
            yield visible(f"{name}: {json.dumps(as_recorded(value), ensure_ascii=False)}")


def _tool(tool: Tool) -> list[str]:
    lines = [visible(f"tool {tool.name}({', '.join(tool.params)}):")]
    lines += _text(tool.description) if tool.description else []
    lines += [visible(f"  requires: {', '.join(tool.requires)}")] if tool.requires else []
    return lines if tool.schema is None else [*lines, "  schema:", *_json(tool.schema)]


def _message(message: Message) -> list[str]:
    call = message.tool_call
    title = f"{message.role} calls {call.tool} [{call.id}]" if call else message.role
    title += f" answers [{message.tool_use_id}]" if message.tool_use_id else ""
    lines = [visible(f"{title}:"), *(_text(message.text) if message.text else [])]
    for part in message.parts:
        lines += _text(part) if isinstance(part, str) else [_file(part)]
    if call:
        lines += _json(call.args)
    if (value := message.value) is not None:
        lines += _text(value) if isinstance(value, str) else _json(value, null_fields=True)
    return [*lines, "  error:", *_text(message.error)] if message.error else lines


def _file(file: File) -> str:
    return visible(f"  file {file.name}: {file.type}, {file.size} bytes, sha256 {file.sha256}")


def _json(data: Any, null_fields: bool = False) -> list[str]:
    return _text(json.dumps(as_recorded(data, null_fields), ensure_ascii=False, indent=2))


def _text(text: str) -> list[str]:
    """Indented, so that no text can pass for a heading. A final space would not survive editors."""
    lines = (visible(line) for line in text.split("\n"))
    return [line and f"    {line[:-1]}{_LINE_ENDS.get(line[-1], line[-1])}" for line in lines]


_LINE_ENDS = {" ": "\\x20", "\t": "\\t"}
