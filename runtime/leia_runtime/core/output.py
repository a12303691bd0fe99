"""Where `print` writes. A tool that captures a run's output sets `output_stream`."""

import sys
from contextvars import ContextVar
from typing import TextIO

output_stream: ContextVar[TextIO | None] = ContextVar("output_stream", default=None)


def current_output() -> TextIO:
    return output_stream.get() or sys.stdout
