"""The ASGI app and its routes."""

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from functools import partial
from inspect import isawaitable
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from leia_runtime import Provider
from leia_runtime.tooling import OnCancel

from .access import Access
from .catalog import Catalog
from .compiling import MAX_COMPILERS, Compilation, Compilers
from .examples import Example, bundled_folder
from .faults import Fault, internal
from .leia_run import LeiaRun
from .limits import Limits
from .lmai_run import LmaiRun
from .project import Project, ProjectFiles
from .responses import HEADERS, JSON_LINES, EventStream, json_response
from .runs import ServedRun, Settings
from .submission import Submission, read_submission
from .work import Workers

KeyResolver = Callable[[Request, str], Awaitable[str | None] | str | None]

_STATIC = Path(__file__).with_name("static")
_TRIALS_AT_ONCE = 4
# For a compilation whose client has left, as at a reload. To stop it costs a warm process.
_SECONDS_TO_FINISH = 1.0


def create_app(
    *,
    keys: KeyResolver | None = None,
    provider: Provider | None = None,
    token: str | None = None,
    hosts: Iterable[str] = (),
    limits: Limits | None = None,
    allow_stub: bool = False,
    allow_commands: bool = False,
    examples: str | os.PathLike[str] | None = None,
    project: str | os.PathLike[str] | None = None,
    allow_save: bool = False,
) -> Starlette:
    """The API and the playground, to serve alone or to mount at any path of another app.

    keys: gives the key for a request and a provider's name, in place of the environment. It may be
        async, and may raise KeyRequired.
    provider: answers every model request that is not replayed.
    token: what each API request must send as its bearer token.
    hosts: the server's names other than loopback's, or "*". Naming one lets other machines in, so
        give a token too unless the app around this one decides who may call it.
    allow_stub: whether the echo stub answers when no provider is available.
    allow_commands: whether `codex` and `cursor-agent` may answer. They can read this user's files.
    examples: the folder of the playground's examples, in place of the bundled one.
    project: a folder of the project whose sources and recordings every caller may see and run.
    allow_save: whether every caller may also replace those sources.
    """
    if keys and (provider or os.environ.get("LEIA_LLM_API_KEY")):
        rival = "provider" if provider else "LEIA_LLM_API_KEY"
        raise ValueError(f"{rival} would answer any caller without asking `keys`: remove one")
    settings = Settings(limits or Limits(), provider, allow_stub, allow_commands)
    offered = None if project is None else Project(project)
    catalog = Catalog(Path(examples or bundled_folder()), offered, allow_save)
    service = _Service(settings, Access(token, hosts), keys, catalog)
    pages = {f"/{path.relative_to(_STATIC)}": path for path in _STATIC.rglob("*.*")}
    pages["/"] = _STATIC / "index.html"
    app = Starlette(
        routes=[
            Route("/api/lmx/run", service.run, methods=["POST"]),
            Route("/api/lmx/compile", service.compile, methods=["POST"]),
            Route("/api/lmx/examples", service.examples),
            Route("/api/lmx/project", service.project),
            Route("/api/lmx/save", service.save, methods=["POST"]),
            *(Route(address, partial(service.page, path)) for address, path in pages.items()),
        ],
        exception_handlers=dict.fromkeys([Fault, HTTPException, Exception], _explain),
        lifespan=service.lifespan,
    )
    app.state.stop_runs = service.workers.stop_all
    return app


class _Service:
    def __init__(
        self, settings: Settings, access: Access, keys: KeyResolver | None, catalog: Catalog
    ) -> None:
        self._settings, self._access, self._keys, self._catalog = settings, access, keys, catalog
        self._compilers = Compilers()
        self._offered: asyncio.Task[list[dict[str, Any]]] | None = None
        self.workers = Workers(
            {
                "runs": settings.limits.runs,
                "Leia processes": settings.limits.processes,
                "compilations": MAX_COMPILERS,
            }
        )

    @asynccontextmanager
    async def lifespan(self, app: Starlette) -> AsyncIterator[None]:
        yield
        self.workers.stop_all()
        self._compilers.close()

    async def page(self, path: Path, request: Request) -> Response:
        self._access.check_origin(request)
        return FileResponse(path, headers=HEADERS)

    async def run(self, request: Request) -> Response:
        submission = await self._submission(request)
        run = self._run_of(submission)
        run.files = await self._files_for(submission)
        if submission.replay:
            find = self._catalog.recording_for
            run.recording = await asyncio.to_thread(find, submission, run.files)
        if self._keys:
            run.keys = partial(_resolve_key, self._keys, request, asyncio.get_running_loop())
        stream = EventStream(run) if JSON_LINES in request.headers.get("accept", "") else None
        task = self.workers.start(run, partial(_departure, request))
        if stream:
            return stream.until(task)
        await task
        return json_response(*run.reply())

    async def compile(self, request: Request) -> Response:
        submission = await self._submission(request)
        work = Compilation(submission.source, await self._files_for(submission), self._compilers)
        await self.workers.start(work, partial(_departure, request, _SECONDS_TO_FINISH))
        if work.fault:
            raise work.fault
        return json_response(200, work.described)

    async def examples(self, request: Request) -> Response:
        self._admit(request)
        self._offered = self._offered or asyncio.create_task(self._examples_that_run())
        return json_response(200, {"examples": await asyncio.shield(self._offered)})

    async def project(self, request: Request) -> Response:
        self._admit(request)
        described = await asyncio.to_thread(self._catalog.describe_project)
        return json_response(200, {"project": described})

    async def save(self, request: Request) -> Response:
        await asyncio.to_thread(self._catalog.save, await self._submission(request))
        return json_response(200, {})

    async def _files_for(self, submission: Submission) -> ProjectFiles | None:
        """Only a program that stands for one of the project's sources may require the others."""
        if not submission.is_in_project:
            return None
        return await asyncio.to_thread(self._catalog.files_for, submission)

    async def _examples_that_run(self) -> list[dict[str, Any]]:
        """Only a run shows whether an example needs something that the sandbox lacks."""
        turns = asyncio.Semaphore(_TRIALS_AT_ONCE)

        async def shows_something(example: Example) -> bool:
            async with turns:
                run = self._run_of(Submission(example.source, example.inputs))
                run.recording, run.needs = example.recording, ()  # The semaphore is their limit.
                await self.workers.start(run, asyncio.Event().wait)
            status, body = run.reply()
            shown = body["result"]["output"] or run.value is not None
            return status == 200 and bool(shown)

        found = list(self._catalog.examples.values())
        verdicts = await asyncio.gather(*map(shows_something, found))
        return [each.as_dict() for each, runs in zip(found, verdicts, strict=True) if runs]

    def _run_of(self, submission: Submission) -> ServedRun:
        return (LmaiRun if submission.source.is_lmai else LeiaRun)(submission, self._settings)

    def _admit(self, request: Request) -> None:
        self._access.check_origin(request)
        self._access.check_token(request)

    async def _submission(self, request: Request) -> Submission:
        self._admit(request)
        body, limits = bytearray(), self._settings.limits
        try:
            async for piece in request.stream():
                body += piece
                if len(body) > limits.body_bytes:
                    message = f"the body has more than {limits.body_bytes:,} bytes"
                    raise Fault(413, "too_large", message)
        except ClientDisconnect:
            raise Fault(400, "request", "the body was cut short") from None
        return read_submission(bytes(body), limits)


async def _departure(request: Request, delay: float = 0) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    await asyncio.sleep(delay)


def _resolve_key(
    resolver: KeyResolver, request: Request, loop: asyncio.AbstractEventLoop, provider: str
) -> str | None:
    """Called on the run's thread, so a resolver may block. An async one goes to the app's loop."""
    key = resolver(request, provider)
    if not isawaitable(key):
        return key

    async def wait() -> str | None:
        return await key

    waiting = asyncio.run_coroutine_threadsafe(wait(), loop)
    with OnCancel(waiting.cancel):
        return waiting.result()


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        message = f"{error.detail}: programs go to POST /api/lmx/run"
        error = Fault(error.status_code, "request", message)
    fault = error if isinstance(error, Fault) else internal()
    return json_response(fault.status, {"error": fault.error})
