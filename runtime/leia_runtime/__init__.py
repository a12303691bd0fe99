"""What generated code imports. Each name loads its module on first use."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from .exports import EXPORTS

if TYPE_CHECKING:
    from .ai.agent import Agent as Agent
    from .ai.pending import ApprovalPending as ApprovalPending
    from .ai.python_tools import python_tool as python_tool
    from .ai.runs import Run as Run
    from .ai.stores import FileStore as FileStore
    from .ai.stores import Store as Store
    from .ai.streams import AsyncStream as AsyncStream
    from .ai.streams import Stream as Stream
    from .core.errors import LeiaError as LeiaError
    from .host.budgets import Budget as Budget
    from .host.deadline import Deadline as Deadline
    from .host.host import Host as Host
    from .host.otel import OpenTelemetrySink as OpenTelemetrySink
    from .host.protocol import Exchange as Exchange
    from .host.protocol import Message as Message
    from .host.protocol import ModelError as ModelError
    from .host.protocol import Provider as Provider
    from .host.protocol import ProviderConfig as ProviderConfig
    from .host.protocol import ProviderError as ProviderError
    from .host.protocol import RecordingError as RecordingError
    from .host.protocol import Request as Request
    from .host.protocol import Result as Result
    from .host.protocol import Tool as Tool
    from .host.protocol import ToolCall as ToolCall
    from .host.protocol import Usage as Usage
    from .host.recorder import Recorder as Recorder
    from .host.replay import Replay as Replay
    from .host.replay import ReplayError as ReplayError
    from .host.scripted import ScriptedProvider as ScriptedProvider
    from .lmai.errors import InputError as InputError
    from .lmai.errors import ScriptError as ScriptError

# Raised whenever generated code and the runtime stop understanding each other.
INTERFACE = 1

_REBUILD = "Run `leiac build` to generate it again."
_UPGRADE = "Upgrade leiac, or run `leiac build --vendor` to refresh a vendored runtime."


def check_interface(wanted: int) -> None:
    """Refuse code that was generated for another version of the runtime."""
    if wanted != INTERFACE:
        # Python has "-m" there while it imports the package of a module that it is about to run.
        raise (SystemExit if sys.argv[:1] == ["-m"] else ImportError)(
            f"This code was generated for runtime interface {wanted}, but the runtime has "
            f"interface {INTERFACE}. {_REBUILD if wanted < INTERFACE else _UPGRADE}"
        )


def __getattr__(name: str) -> Any:
    if name not in EXPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f".{EXPORTS[name]}", __name__), name)
    return value
