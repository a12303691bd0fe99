"""What a run sent and printed, as plain text.

Whatever an earlier request already sent is referred to, not shown again, so that one changed line
of a prompt is one changed line here.
"""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from operator import eq, is_
from typing import Any, TypeAlias

from leia_runtime import File, Message, Request, Tool
from leia_runtime.tooling import EffectRecord, Record, Records, as_recorded, remembered

from ..project.boilerplate import MARK
from .runs import ReplayedRun, without_addresses

_Node: TypeAlias = tuple[int, int]

# The content of a file that only stands for one.
PLACEHOLDER_FILE = b"%PDF-"
# A message of one line is shown again, unless it is longer than this.
_SHORT = 200
# So many messages in a row that an earlier request also had are referred to together.
_SHORTEST_RUN = 3
# The kinds of effect that are shown in full, and those that are only named.
_ACTIONS = ("tool", "mcp", "network", "command")
_READINGS = {"clock": "the clock", "seed": "random values", "sleep": "sleeps"}


def render_transcript(name: str, run: ReplayedRun) -> str:
    """`name` is the source's. A run that did nothing to be seen gives an empty text."""
    sections = recorded_sections(run.records)
    if run.printed:
        sections.append(["== printed ==", *text_lines(run.printed.removesuffix("\n"))])
    if run.failure:
        sections.append(["== failed ==", *text_lines(run.failure)])
    return document(name, "What a replayed run sends and prints.", sections)


def recorded_sections(records: Sequence[Record]) -> list[list[str]]:
    writer, entries = Writer(), Records.of(records).entries
    sections = [
        writer.request(each.exchange.request) if isinstance(each, Record) else _effect(each)
        for each in entries
        if isinstance(each, Record) or each.kind in _ACTIONS
    ]
    if readings := sorted({_READINGS[each.kind] for each in entries if each.kind in _READINGS}):
        sections.append(["== also recorded ==", *text_lines(", ".join(readings))])
    return sections


def document(name: str, subject: str, sections: list[list[str]]) -> str:
    """A golden file that is made from the file `name`. With no section it is empty."""
    if not sections:
        return ""
    header = [f"{MARK} from {visible(name)}. {subject}"]
    text = without_addresses("\n\n".join(map("\n".join, [header, *sections])))
    # The checksum of a variable's value, such as HOME's, would differ between machines.
    return re.sub(r"(<env:[^<>#]+)#[0-9a-f]{4}>", r"\1>", text) + "\n"


def visible(line: str) -> str:
    """The line, with escapes for what a terminal would obey or an editor would hide."""
    if line.isprintable():
        return line
    return "".join(c if c.isprintable() or c == "\t" else ascii(c)[1:-1] for c in line)


class Writer:
    """Gives the lines of one request after another."""

    def __init__(self) -> None:
        self._first_shown: dict[tuple[str, ...], str] = {}
        self._requests: list[Sequence[Message]] = []
        # A tree of the conversations so far. A node is a request's number and a message's place.
        self._following: dict[tuple[_Node, tuple[str, ...]], _Node] = {}
        self._latest_nodes: list[_Node] = []
        # Where each run of messages was last sent.
        self._runs: dict[tuple[tuple[str, ...], ...], _Node] = {}
        # By the message's identity, which `_requests` keeps in use.
        self._blocks: dict[int, tuple[str, ...]] = {}

    def request(self, request: Request, remark: str = "") -> list[str]:
        self._requests.append(request.messages)
        place = f"request {len(self._requests)}"
        lines = [visible(f"== {place}{remark} =="), *_settings(request)]
        for text in request.embedding.texts if request.embedding else ():
            lines += ["embed:", *text_lines(text)]
        for tool in request.tools:
            lines += self._once(_tool(tool), place)
        output = None if request.shape_in_prompt else request.output_shape
        for title, shape in ("output", output), ("format", request.response_format):
            if shape is not None:
                lines += self._once([f"{title}:", *json_lines(shape)], place)
        return lines + self._messages(request.messages)

    def _messages(self, messages: Sequence[Message]) -> list[str]:
        number = len(self._requests)
        earlier, start = self._shared_opening(messages)
        lines = [_reference(1, start, earlier)] if start else []
        blocks = list(map(self._block, messages[start:]))
        runs = list(zip(*(blocks[skipped:] for skipped in range(_SHORTEST_RUN)), strict=False))
        at = 0
        while at < len(blocks):
            place, block = start + at + 1, blocks[at]
            if at < len(runs) and (node := self._runs.get(runs[at])):
                others = map(self._block, self._requests[node[0] - 1][node[1] - 1 :])
                count = _shared_length(blocks[at:], list(others))
                lines.append(_reference(node[1], node[1] + count - 1, node[0]))
                at += count
                continue
            is_long = len(block) > 2 or len(block[-1]) > _SHORT
            lines += self._once(block, f"message {place} of request {number}") if is_long else block
            at += 1
        for place, run in enumerate(runs, start + 1):
            self._runs[run] = number, place
        return lines

    def _shared_opening(self, messages: Sequence[Message]) -> _Node:
        """The earlier request that has the most of these opening messages, and how many."""
        number, nodes = len(self._requests), self._latest_nodes
        previous = self._requests[-2] if number > 1 else ()
        # An agent's request extends the one before, which saves going through its history.
        if not all(map(is_, previous, messages)) or len(messages) < len(previous):
            nodes.clear()
        for place, message in enumerate(messages[len(nodes) :], len(nodes) + 1):
            step = nodes[-1] if nodes else (0, 0), self._block(message)
            nodes.append(self._following.setdefault(step, (number, place)))
        return next((node for node in reversed(nodes) if node[0] != number), (0, 0))

    def _block(self, message: Message) -> tuple[str, ...]:
        if id(message) not in self._blocks:
            self._blocks[id(message)] = tuple(_message(message))
        return self._blocks[id(message)]

    def _once(self, block: Sequence[str], place: str) -> Sequence[str]:
        first = self._first_shown.setdefault(tuple(block), place)
        return block if first == place or not block[1:] else [f"{block[0]} as in {first}"]


def _reference(first: int, last: int, request: int) -> str:
    which = f"message {first}" if first == last else f"messages {first} to {last}"
    return f"({which} as in request {request})"


def _shared_length(one: Sequence[object], other: Sequence[object]) -> int:
    return sum(1 for _ in takewhile(bool, map(eq, one, other)))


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
    lines += text_lines(tool.description) if tool.description else []
    lines += [visible(f"  requires: {', '.join(tool.requires)}")] if tool.requires else []
    return lines if tool.schema is None else [*lines, "  schema:", *json_lines(tool.schema)]


def _message(message: Message) -> list[str]:
    call = message.tool_call
    title = f"{message.role} calls {call.tool} [{call.id}]" if call else message.role
    title += f" answers [{message.tool_use_id}]" if message.tool_use_id else ""
    lines = [visible(f"{title}:"), *(text_lines(message.text) if message.text else [])]
    for part in message.parts:
        lines += text_lines(part) if isinstance(part, str) else [_file(part)]
    if call:
        lines += json_lines(call.args)
    if (value := message.value) is not None:
        lines += (
            text_lines(value) if isinstance(value, str) else json_lines(value, null_fields=True)
        )
    return [*lines, "  error:", *text_lines(message.error)] if message.error else lines


def _effect(effect: EffectRecord) -> list[str]:
    lines = [f"== {effect.kind} ==", *_fields(effect.request)]
    if effect.error:
        return [*lines, "raised:", *text_lines(": ".join(effect.error))]
    outcome = json.loads(effect.outcome)
    fields = outcome if isinstance(outcome, dict) else {"value": outcome}
    if effect.kind in ("network", "command"):  # These two are the recording's own notes.
        fields.pop("paths", None)
        if names := fields.pop("variables", None):
            lines.append(visible(f"variables: {', '.join(names)}"))
    return lines + _fields({f"result {name}": fields[name] for name in fields})


def _fields(fields: dict[str, Any]) -> list[str]:
    lines = []
    for name, value in fields.items():
        if isinstance(value, str):
            lines += [visible(f"{name}:"), *text_lines(value)]
        elif len(data := json_lines(value, null_fields=True)) > 1:
            lines += [visible(f"{name}:"), *data]
        else:
            lines.append(visible(f"{name}: {data[0].lstrip()}"))
    return lines


def _file(file: File) -> str:
    if file.size == len(PLACEHOLDER_FILE):
        return visible(f"  file {file.name}")
    return visible(f"  file {file.name}: {file.type}, {file.size} bytes, sha256 {file.sha256}")


def json_lines(data: Any, null_fields: bool = False) -> list[str]:
    lines: list[str] = _json_lines((data, null_fields))
    return lines


@remembered  # Request after request has the same shape and tools.
def _json_lines(given: tuple[Any, bool]) -> list[str]:
    return text_lines(json.dumps(as_recorded(*given), ensure_ascii=False, indent=2))


def text_lines(text: str) -> list[str]:
    """Indented, so that no text can pass for a heading. A final space would not survive editors."""
    lines = (visible(line) for line in text.split("\n"))
    return [line and f"    {line[:-1]}{_LINE_ENDS.get(line[-1], line[-1])}" for line in lines]


_LINE_ENDS = {" ": "\\x20", "\t": "\\t"}
