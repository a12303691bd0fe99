"""Running Leia code up to its first model request, cut off from the world and the machine."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

from leia_runtime import Budget, Host, Request, Result
from leia_runtime.tooling import (
    Effect,
    Family,
    OnText,
    Program,
    RunSettings,
    Stop,
    active_bindings,
    handlers,
)

from ...project.programs import Runnable
from ...run.runner import run
from ..runs import NO_SIDE_EFFECTS, without_addresses
from .stand_ins import fixed_outcome

FAILS = "it fails: "
TOO_SLOW = "it does not come to an end"
_ACTS = {
    **dict.fromkeys(["tool", "mcp"], "calls a tool"),
    **dict.fromkeys(["clock", "sleep"], "waits"),
    "network": "uses the network",
    "command": "runs a command",
}


class Rehearsal(NamedTuple):
    """The code returned `value`, or came to `request`, or else was stopped by `obstacle`."""

    value: Any = None
    request: Request | None = None
    obstacle: str = ""
    # A sentence for each thing from outside that was stood in for.
    stand_ins: tuple[str, ...] = ()
    started_tasks: bool = False


_CALLS_A_TOOL = Rehearsal(obstacle=f"it {_ACTS['tool']} first")


def rehearse(path: str, action: Callable[[], Any], seconds: float) -> Rehearsal:
    """`path` is the source's. The code may read files under the working folder, and no more."""
    stage, program = _Stage(), Program()
    host = Host(provider=stage, capabilities=NO_SIDE_EFFECTS, root=os.curdir, environment=[])

    def perform() -> Any:
        handlers.set((stage.stand_in,))  # The run has a context of its own.
        active_bindings.set(_EveryToolBound(stage))
        with _NoToolCalls(stage):
            return action()

    value, failure, _ = run(Runnable(program, perform), RunSettings(path, timeout=seconds), host)
    if next(program.state(Family).child_numbers) > 1 and (stage.ending or failure):
        return Rehearsal(obstacle="it starts tasks, and any may be first", started_tasks=True)
    ending = stage.ending or Rehearsal(value)
    if failure and not stage.ending:
        reason = FAILS + without_addresses(failure.message)
        ending = Rehearsal(obstacle=TOO_SLOW if failure.kind == "deadline" else reason)
    return ending._replace(stand_ins=tuple(sorted(stage.stand_ins)))


class _Stage:
    """The provider and the handler of effects for one rehearsal."""

    takes_files = True

    def __init__(self) -> None:
        self.ending: Rehearsal | None = None
        self.stand_ins: set[str] = set()

    def end(self, ending: Rehearsal) -> NoReturn:
        self.ending = self.ending or ending  # Deferred calls go on, and may end it again.
        raise Stop("rehearsal", "the rehearsal is over")

    def turn(self, request: Request, on_text: OnText) -> Result:
        self.end(Rehearsal(request=request._replace(messages=tuple(request.messages))))

    def embed(self, request: Request) -> Result:
        assert request.embedding
        self.stand_ins.add("Every text is given the same vector.")
        vector = [1.0] * (request.embedding.dimensions or 1)
        return Result(vectors=[vector] * len(request.embedding.texts))

    def stand_in(self, effect: Effect, act: Callable[[], Any]) -> Any:
        if "poll" in effect.request:  # A look at a timer, such as that of a context, is no wait.
            return act()
        if (fixed := fixed_outcome(effect)) is None:
            self.end(Rehearsal(obstacle=f"it {_ACTS[effect.kind]} first"))
        self.stand_ins.add(fixed.note)
        return fixed.outcome


class _NoToolCalls(Budget):
    """Every tool call is counted against the budgets before it runs."""

    def __init__(self, stage: _Stage) -> None:
        super().__init__()
        self._stage = stage

    def count(self, dimension: str) -> None:
        if dimension == "calls":
            self._stage.end(_CALLS_A_TOOL)


class _EveryToolBound(dict[str, Any]):
    """An agent with an extern tool refuses to start until that has a function."""

    def __init__(self, stage: _Stage) -> None:
        self._stage = stage

    def get(self, name: str, default: object = None, /) -> Any:
        return lambda **_: self._stage.end(_CALLS_A_TOOL)
