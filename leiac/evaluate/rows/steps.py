"""The model turns and tool calls of a row, put together from trace events and exchanges."""

from __future__ import annotations

from collections.abc import Sequence
from contextvars import ContextVar
from copy import deepcopy
from dataclasses import dataclass, field
from threading import get_ident
from time import monotonic

from leia_runtime.tooling import (
    Event,
    Exchange,
    Message,
    Totals,
    dumps,
    part_fields,
)

from .. import Fields

_TOOL_ENDINGS = {"tool_result": "ok", "tool_error": "error", "tool_fatal": "fatal"}
_DETAILS = ("cached_tokens", "cache_write_tokens", "reasoning_tokens", "retries", "unpriced")


@dataclass(eq=False)
class Caller:
    """One call of an agent, or a row's own code if it has no name."""

    name: str = ""
    # The turn whose answer may yet be refused.
    answer: Fields | None = None
    # By call id: the arguments that the model gave, and the steps of the calls under way.
    arguments: dict[str, Fields] = field(default_factory=dict)
    running: dict[str, Fields] = field(default_factory=dict)


# The turns under way in this task, innermost last. A stream's callback can start another.
_turns: ContextVar[tuple[Fields, ...]] = ContextVar("turns", default=())
# The recorded milliseconds that this task was spared by a replay, and in which row.
_spared: ContextVar[tuple[object, int]] = ContextVar("spared", default=(None, 0))


def spent(usage: Totals) -> Fields:
    """The usage as a report has it. Details are left out while they are 0."""
    names = ["turns", "input_tokens", "output_tokens", "latency_ms"]
    names += (name for name in _DETAILS if getattr(usage, name))
    return {name: getattr(usage, name) for name in names} | {"cost": usage.known_cost}


class Timeline:
    """The steps of one row, or those of a block outside its rows. The caller holds a lock."""

    def __init__(self, row: str = "") -> None:
        self.steps: list[Fields] = []
        self.usage, self.caller = Totals(), Caller()
        self._row, self.start, self._thread = row, monotonic(), get_ident()
        self._most_spared = 0
        # A trie of the requests so far: (node, message) gives the next node and its first step.
        self._sent: dict[tuple[int, tuple[str, ...]], tuple[int, int]] = {}

    def hear(self, event: Event, caller: Caller) -> None:
        kind, turns = event["type"], _turns.get()
        if kind == "turn_start":
            if event.get("attempt"):
                _refuse(caller, "")
            name = event.get("model") or event.get("provider_model", "")
            _turns.set((*turns, self._begin("turn", name, caller)))
        elif kind == "replay_record_matched" and turns:
            turns[-1]["replayed"] = True
        elif kind in ("turn_end", "turn_error") and turns and "usage" in turns[-1]:
            _turns.set(turns[:-1])
            self._end_turn(turns[-1], event, caller)
        elif kind == "tool_call":
            call = event.get("call_id", "")
            step = caller.running[call] = self._begin("tool", event.get("tool", ""), caller)
            step |= {"call_id": call, "arguments": caller.arguments.get(call)}
        elif kind in _TOOL_ENDINGS or event.get("status") == "pending":
            if step := caller.running.pop(event.get("call_id", ""), {}):
                self._end(step, _TOOL_ENDINGS.get(kind, "pending"), event)
        elif kind == "react_error" and event.get("error_kind") == "validation":
            _refuse(caller, event.get("message", ""))
        elif kind in ("turn_error", "react_error"):  # Refused before anything was sent.
            self._end(self._begin("turn", event.get("model", ""), caller), "error", event)
        elif kind == "react_done":
            caller.answer = None

    def observe(self, exchange: Exchange, caller: Caller, drift: str) -> None:
        """Comes just before the event that ends the turn. `drift` is a replay fault's kind."""
        request, result = exchange.request, exchange.result
        self.usage.add(result.usage, failed=exchange.error is not None)
        step = _turns.get()[-1]
        step["status"] = drift or step["status"]
        step["name"] = step["name"] or request.default_model or result.usage.model
        step["usage"] = result.usage._asdict() | {"cost_unknown": result.usage.cost is None}
        step["request"] = self._new_part(request.messages, step["number"])
        step["request"]["tools"] = [tool.name for tool in request.tools]
        step["request"]["texts"] = list(request.embedding.texts) if request.embedding else []
        calls: list[Fields] = [
            {"id": c.id, "tool": c.tool, "arguments": deepcopy(c.args)} for c in result.calls
        ]
        step["reply"] = {"text": result.text or "".join(exchange.pieces), "calls": calls}
        caller.arguments.update((call["id"], call["arguments"]) for call in calls)

    def _now(self) -> int:
        """Milliseconds since the row began, had each replayed turn taken its recorded time."""
        row, spared = _spared.get()
        # The row's own thread goes on after the tasks that it started.
        spared = self._most_spared if get_ident() == self._thread or row is not self else spared
        _spared.set((self, spared))
        return int((monotonic() - self.start) * 1000) + spared

    def _begin(self, kind: str, name: str, caller: Caller) -> Fields:
        step = {"number": len(self.steps) + 1, "kind": kind, "name": name, "row": self._row}
        step |= {"agent": caller.name, "status": "unfinished", "start_ms": self._now()}
        self.steps.append(step)
        return step

    def _end(self, step: Fields, status: str, event: Event) -> None:
        if step["status"] == "unfinished":
            step["status"], step["error_kind"] = status, event.get("error_kind", "")
        step["duration_ms"] = self._now() - step["start_ms"]
        if "error_kind" in event:
            step["error"] = event.get("message") or step.get("error", "")

    def _end_turn(self, step: Fields, event: Event, caller: Caller) -> None:
        before = _spared.get()[1]
        self._end(step, "error" if event["type"] == "turn_error" else "ok", event)
        caller.answer = step if event.get("status") == "final_answer" else None
        latency = step["usage"]["latency_ms"]
        if step.get("replayed") or latency > step["duration_ms"]:
            step["duration_ms"] = latency
            _spared.set((self, before + latency))
            self._most_spared = max(self._most_spared, before + latency)

    def _new_part(self, messages: Sequence[Message], number: int) -> Fields:
        """A request repeats its agent's history, so it is written as an addition to an earlier."""
        node = kept = continues = 0
        for message in messages:
            new = len(self._sent) + 1, number
            node, first = self._sent.setdefault((node, _key(message)), new)
            if first != number:
                kept, continues = kept + 1, first
        added = [*map(_message_fields, messages[kept:])]
        return {"continues": continues, "kept": kept, "messages": added}


def note_result(message: Message, caller: Caller) -> None:
    """Comes just before the event that ends the tool's call."""
    if step := caller.running.get(message.tool_use_id):
        told = _message_fields(message)
        names = (f"[file {file['name']}]" for file in told["files"])
        step |= {"result": "\n".join(filter(None, [told["text"], *names])), "error": message.error}


def _refuse(caller: Caller, why: str) -> None:
    if caller.answer:
        caller.answer |= {"status": "invalid", "error_kind": "validation", "error": why}
        caller.answer = None


def _key(message: Message) -> tuple[str, ...]:
    data = message.tool_call, message.value, [*map(part_fields, message.parts)]
    return message.role, message.text, message.tool_use_id, message.error, repr(data)


def _message_fields(message: Message) -> Fields:
    call, parts = message.tool_call, [*map(part_fields, message.parts)]
    texts = [message.text, *(part for part in parts if isinstance(part, str))]
    if message.value is not None:
        texts.append(message.value if isinstance(message.value, str) else dumps(message.value))
    files = [part for part in parts if not isinstance(part, str)]
    return {
        "role": message.role,
        "text": "\n".join(filter(None, texts)),
        "files": [{name.lower(): fact for name, fact in file.items()} for file in files],
        "call": call and {"id": call.id, "tool": call.tool, "arguments": deepcopy(call.args)},
        "call_id": message.tool_use_id,
        "error": message.error,
    }
