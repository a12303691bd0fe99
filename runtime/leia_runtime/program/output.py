"""Where `print` writes. A tool that captures a run's output sets `output_stream`."""

import sys
from contextvars import ContextVar
from typing import TextIO

from ..shared import shared_variable

output_stream: ContextVar[TextIO | None] = shared_variable("output_stream", None)


def current_output() -> TextIO:
    return output_stream.get() or sys.stdout
