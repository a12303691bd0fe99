"""A child process as the server sees it. Nothing that it sends is trusted."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from threading import Lock
from typing import Any

from leia_runtime.tooling import Malformed, loads

# The child finds leiac where this process did, with no variable to tell it.
_START = (
    "import sys; module, *sys.path = sys.argv[1:]; __import__(module, fromlist=['main']).main()"
)


class Child:
    """Runs `main` of a module of this package, with an empty environment."""

    def __init__(self, module: str) -> None:
        paths = [os.path.abspath(path) for path in sys.path]
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-c", _START, f"{__package__}.{module}", *paths],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={},
            cwd="/",
            process_group=0,  # Ctrl-C is for the server, which ends its children itself.
        )
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout
        self._sending = Lock()

    def send(self, *message: Any) -> None:
        """From any thread. If the child has ended, whoever receives from it finds that out."""
        line = f"{json.dumps(message)}\n".encode()
        with self._sending, suppress(OSError, ValueError):
            self._input.write(line)
            self._input.flush()

    def read_line(self, most_bytes: int) -> bytes:
        return self._output.readline(most_bytes)

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self.kill()
        self._process.wait()
        self._output.close()
        with self._sending, suppress(OSError):
            self._input.close()


def parse_message(line: bytes) -> Any:
    """Raises Malformed, also for the empty line that is the end of a child's output."""
    try:
        return loads(line.decode())
    except ValueError as error:
        raise Malformed(str(error)) from None
