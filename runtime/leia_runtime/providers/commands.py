"""The `codex` and `cursor-agent` commands, each run read-only in a new empty folder."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from typing import IO, Any, ClassVar

from ..host import deadline
from ..host.budgets import pass_gate
from ..host.protocol import OnText, Request, Result, Usage
from ..values.jsontext import dumps, loads
from .adapting.codex import read_config
from .adapting.text import without_thinking
from .attachments import COMMON_IMAGES, FileLimits, files_in
from .conversation import message_text, response_schema, system_text
from .failures import MAX_REPLY_BYTES, Failure, too_large
from .limits import attempt_seconds
from .redaction import redact_error, redact_result
from .replies import string, token_count
from .shaping.asking import follow
from .shaping.plan import plan_for
from .shaping.terms import Dialect, Server

_POLL_SECONDS = 0.02
_SPEAKERS = {"assistant": "Assistant", "tool": "Tool"}


class CommandProvider:
    name: ClassVar[str]
    key_variable: ClassVar[str]
    server: ClassVar[Server] = Server()
    takes_files = True
    file_limits: ClassVar[FileLimits] = FileLimits()

    def __init__(self, key: str = "", model: str = "") -> None:
        self._key, self.model = key.strip(), model

    def arguments(self, request: Request, model: list[str], scratch: str) -> list[str]:
        raise NotImplementedError

    def read(self, output: str) -> Result:
        raise NotImplementedError

    def other_key_variables(self) -> list[str]:
        """Those that the command is set up to take a key from."""
        return []

    def turn(self, request: Request, on_text: OnText) -> Result:
        return follow(plan_for(request, self.server), on_text, self._send)

    def _send(self, request: Request, line: str, on_text: OnText) -> Result:
        keys: dict[str, str] = {}
        pass_gate()
        try:
            keys = self._keys()
            result = redact_result(self._answer(request, line, keys), *keys.values())
        except Failure as raised:
            failure = raised
        else:
            if request.stream and result.text:
                on_text(result.text)
            return result
        deadline.check()
        raise failure.as_error(self.name, *keys.values())

    def _answer(self, request: Request, line: str, keys: dict[str, str]) -> Result:
        model = request.model or self.model
        if request.tools:
            raise Failure("request", "cannot call a script's tools")
        self.file_limits.check(files_in(request.messages))
        if model.startswith("-") or not model.isprintable():
            raise Failure("request", "cannot take this model name", ascii(model))
        executable = shutil.which(self.name)
        if executable is None:
            raise Failure("provider", "is not installed: no such command is on PATH")
        try:
            with tempfile.TemporaryDirectory(prefix="leia-", ignore_cleanup_errors=True) as scratch:
                arguments = self.arguments(request, ["--model", model] if model else [], scratch)
                command = [os.path.abspath(executable), *arguments]
                status, output, errors = _run(
                    command, _prompt(request, line), scratch, _variables(keys)
                )
        except (OSError, ValueError) as error:
            raise Failure("provider", "could not be started", str(error)) from None
        result = None
        with suppress(ValueError, TypeError, LookupError, AttributeError):
            result = self.read(output)
        if result is None or status:
            summary = f"ended with exit status {status}" if status else "gave no answer"
            # The reason is usually the last thing that it wrote.
            failure = Failure(
                "provider", summary, redact_error(errors or output, *keys.values())[-1000:]
            )
            failure.usage = result.usage if result else None
            raise failure
        text, is_whole = without_thinking(result.text)
        return result._replace(text=text, status=result.status if is_whole else "stop")

    def _keys(self) -> dict[str, str]:
        """The command's own, by their variables."""
        names = self.key_variable, *self.other_key_variables()
        keys = {name: os.environ[name] for name in names if os.environ.get(name)}
        return keys | ({self.key_variable: self._key} if self._key else {})


def _variables(keys: dict[str, str]) -> dict[str, str]:
    """The command is an agent that can read its environment, so it gets no other's key."""
    secret = ("_API_KEY", "_AUTH_TOKEN", "LEIA_LLM_HEADERS", "LEIA_LLM_EXTRA")
    return {name: value for name, value in os.environ.items() if not name.endswith(secret)} | keys


def _prompt(request: Request, line: str) -> str:
    said = [message for message in request.messages if message.role != "system"]
    lines = [message_text(message) for message in said]
    if len(said) > 1:
        lines = [
            f"{_SPEAKERS.get(message.role, 'User')}: {message_text(message)}" for message in said
        ]
    system = system_text(request, line)
    return "\n\n".join(filter(None, [system, *lines]))


def _run(
    command: list[str], prompt: str, scratch: str, variables: dict[str, str]
) -> tuple[int, str, str]:
    """The streams are files, so that neither a full pipe nor a stray child can block the wait."""
    seconds = attempt_seconds()
    ends = time.monotonic() + seconds
    folder = os.path.join(scratch, "work")
    os.mkdir(folder)
    with (
        tempfile.TemporaryFile(dir=scratch) as stdin,
        tempfile.TemporaryFile(dir=scratch) as stdout,
        tempfile.TemporaryFile(dir=scratch) as stderr,
    ):
        stdin.write(prompt.encode(errors="replace"))
        stdin.seek(0)
        streams: dict[str, Any] = {"stdin": stdin, "stdout": stdout, "stderr": stderr}
        process = subprocess.Popen(
            command, cwd=folder, env=variables, start_new_session=True, **streams
        )
        try:
            while process.poll() is None:
                _check_size(stdout, stderr)
                if time.monotonic() >= ends:
                    raise Failure("network", f"timed out after {seconds:.3g} s")
                deadline.sleep(_POLL_SECONDS)
        finally:
            _end_group(process)
        _check_size(stdout, stderr)
        stdout.seek(0)
        stderr.seek(0)
        output, errors = (stream.read().decode(errors="replace") for stream in (stdout, stderr))
    return process.returncode, output.strip(), errors.strip()


def _check_size(*streams: IO[bytes]) -> None:
    if sum(os.fstat(stream.fileno()).st_size for stream in streams) > MAX_REPLY_BYTES:
        raise too_large()


def _end_group(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
    process.wait()


class Codex(CommandProvider):
    name = "codex"
    key_variable = "CODEX_API_KEY"
    # It sends every schema in OpenAI's strict mode.
    server = Server(Dialect(free_form=False), enforces=True)
    file_limits = FileLimits(COMMON_IMAGES)

    def arguments(self, request: Request, model: list[str], scratch: str) -> list[str]:
        flags = ["--sandbox", "read-only", "--skip-git-repo-check", "--ephemeral", "--json", *model]
        flags += read_config().confining_flags()
        if schema := response_schema(request):
            path = os.path.join(scratch, "schema.json")
            with open(path, "w", encoding="utf-8") as file:
                file.write(dumps(schema, sort_keys=False))
            flags += ["--output-schema", path]
        images: list[str] = []
        for number, image in enumerate(files_in(request.messages), 1):
            path = os.path.join(scratch, f"{number}.{image.type.partition('/')[2]}")
            with open(path, "wb") as copy:
                copy.write(bytes(image))
            images += "--image", path
        # `--image` takes any number of words, so it must not come last.
        return ["exec", *images, *flags, "-"]

    def other_key_variables(self) -> list[str]:
        return read_config().key_variables

    def read(self, output: str) -> Result:
        answers, usage = [], None
        for event in (loads(line) for line in output.split("\n") if line.startswith("{")):
            kind = event.get("type")
            if kind == "item.completed" and event["item"].get("type") == "agent_message":
                answers.append(string(event["item"]["text"]))
            elif kind == "turn.completed":
                counts = event.get("usage")
                usage = Usage(
                    token_count(counts, "input_tokens"),
                    token_count(counts, "output_tokens"),
                    cached_tokens=token_count(counts, "cached_input_tokens"),
                    cache_write_tokens=token_count(counts, "cache_write_input_tokens"),
                    reasoning_tokens=token_count(counts, "reasoning_output_tokens"),
                )
            elif kind == "turn.failed":
                raise Failure("provider", "failed", string(event["error"]["message"]))
        if usage is None:  # What it has said so far is only a report of its progress.
            raise LookupError("turn.completed")
        if not answers:
            return Result("stop", reason="no answer", usage=usage)
        return Result(text=answers[-1], usage=usage)


class CursorAgent(CommandProvider):
    name = "cursor-agent"
    key_variable = "CURSOR_API_KEY"

    def arguments(self, request: Request, model: list[str], scratch: str) -> list[str]:
        # Without `--mode ask` it edits files, and without `--trust` it refuses a new folder.
        return ["--print", "--mode", "ask", "--trust", "--output-format", "json", *model]

    def read(self, output: str) -> Result:
        reply = loads(output[output.index("{") :])
        counts = reply.get("usage")
        cached = token_count(counts, "cacheReadTokens", "cache_read_input_tokens")
        written = token_count(counts, "cacheWriteTokens", "cache_creation_input_tokens")
        usage = Usage(
            token_count(counts, "input_tokens", "inputTokens") + cached + written,
            token_count(counts, "output_tokens", "outputTokens"),
            cached_tokens=cached,
            cache_write_tokens=written,
        )
        if reply.get("is_error") or reply.get("subtype", "success") != "success":
            cause = string(reply.get("result") or reply.get("subtype"))
            failure = Failure("provider", "failed", cause)
            failure.usage = usage if counts else None
            raise failure
        return Result(text=string(reply["result"]), usage=usage)


def command_provider(name: str, key: str = "", model: str = "") -> CommandProvider:
    return Codex(key, model) if name == Codex.name else CursorAgent(key, model)
