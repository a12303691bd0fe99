"""What generated code imports. Each name loads its module on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .exports import EXPORTS
from .interface import INTERFACE as INTERFACE
from .interface import check_interface as check_interface

if TYPE_CHECKING:
    from .application.host import Host as Host
    from .application.otel import OpenTelemetrySink as OpenTelemetrySink
    from .application.scripted import ScriptedProvider as ScriptedProvider
    from .approval.stores import FileStore as FileStore
    from .approval.stores import Store as Store
    from .host.budgets import Budget as Budget
    from .host.deadline import Deadline as Deadline
    from .host.deadline import time_left as time_left
    from .host.protocol import Exchange as Exchange
    from .host.protocol import Message as Message
    from .host.protocol import Provider as Provider
    from .host.protocol import ProviderConfig as ProviderConfig
    from .host.protocol import Request as Request
    from .host.protocol import Result as Result
    from .host.protocol import Tool as Tool
    from .host.protocol import ToolCall as ToolCall
    from .host.protocol import Usage as Usage
    from .lmai import lmai_options as lmai_options
    from .lmai.errors import InputError as InputError
    from .lmai.errors import ScriptError as ScriptError
    from .python.agent import Agent as Agent
    from .python.agent import typed_agent as typed_agent
    from .python.pending import ApprovalPending as ApprovalPending
    from .python.runs import Run as Run
    from .python.streams import AsyncStream as AsyncStream
    from .python.streams import Stream as Stream
    from .python.tools import python_tool as python_tool
    from .recording.recorder import Recorder as Recorder
    from .recording.replay import Replay as Replay
    from .recording.replay import ReplayError as ReplayError
    from .shapes.annotations import Field as Field
    from .shapes.declared import shape as shape
    from .values.convert import from_python as from_python
    from .values.convert import to_python as to_python
    from .values.errors import LeiaError as LeiaError
    from .values.errors import ModelError as ModelError
    from .values.errors import ProviderError as ProviderError
    from .values.errors import RecordingError as RecordingError


def __getattr__(name: str) -> Any:
    if name not in EXPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f".{EXPORTS[name]}", __name__), name)
    return value
