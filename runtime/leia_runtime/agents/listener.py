"""What a run tells whoever streams it."""

from typing import Protocol

from ..host.protocol import OnText, Request
from ..values.results import Value
from ..values.table import Table


class Listener(Protocol):
    """Its methods are called on the run's own threads, and may block until the reader is ready."""

    def turn(self, request: Request) -> OnText:
        """A request is about to be sent. Gives what takes the pieces of its reply."""

    def tool_call(self, call: Table) -> None:
        """A call is about to run, or to be refused."""

    def tool_result(self, call: Table, value: Value, error: Value) -> None:
        """A call has ended."""
