"""Running rows on a Dask cluster, which runs again those that a lost worker held."""

import threading
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from leia_runtime.lmai import Usage

from ..extras import missing_extra
from . import BatchError
from .facts import Facts
from .job import Job
from .metering import Meter
from .pacing import Allowance, at_gate
from .rows import Row
from .runner import Finished, RowRunner

# Takes each finished row on any thread, or a fault that ends the job.
Deliver = Callable[[Finished | Exception], object]

_CONNECT_SECONDS = 10
_loading = threading.Lock()


@lru_cache(8)
def _cached_runner(job: Job, run: str) -> RowRunner:
    return RowRunner(job)


def _runner_for(job: Job, run: str) -> RowRunner:
    """A worker outlives a run, and the next one must load the program's files again."""
    with _loading:
        return _cached_runner(job, run)


async def look_up(job: Job, run: str, facts: list[str]) -> Facts:
    """On a thread, since Dask calls this on the event loop that keeps its worker alive."""
    import asyncio

    return await asyncio.to_thread(lambda: _runner_for(job, run).look_up(facts))


def run_row(job: Job, allowance: Allowance, row: Row) -> Any:
    """What a worker does."""
    runner = _runner_for(job, allowance.run)
    if allowance.rate is None and allowance.tokens is None:
        return runner.run(row, Meter(allowance, at_gate))
    from distributed import get_client

    return runner.run(row, Meter(allowance, partial(get_client().run_on_scheduler, at_gate)))


class DaskWorkers:
    def __init__(self, job: Job, allowance: Allowance, deliver: Deliver, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise BatchError(missing_extra("--scheduler", "Dask", "dask")) from None
        self._dask: Any = distributed
        self._job, self._allowance, self._deliver = job, allowance, deliver
        self._futures: dict[int, Any] = {}
        try:
            self._client = self._dask.Client(
                address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise BatchError(f"cannot reach the Dask scheduler at {address}: {error}") from None
        self.threads = sum(self._client.nthreads().values())

    def look_up(self, facts: list[str]) -> list[Facts]:
        """As each worker finds them, since it has its own files and environment."""
        try:
            return [*self._client.run(look_up, self._job, self._allowance.run, facts).values()]
        except Exception as error:
            raise _failure(error) from None

    def submit(self, row: Row) -> None:
        # In a partial, Dask leaves the row's data alone, where it would search it for its keys.
        task = partial(run_row, self._job, self._allowance, row._replace(fields={}))
        try:
            self._futures[row.number] = future = self._client.submit(task, pure=False)
        except Exception as error:
            return self._lost(error)
        future.add_done_callback(partial(self._collect, row.number))

    def close(self) -> None:
        self._client.close()

    def _collect(self, number: int, future: Any) -> None:
        try:
            self._deliver(future.result())
        except self._dask.KilledWorker:
            self._deliver(_killer(number))
        except BaseException as error:
            self._lost(error)
        finally:
            del self._futures[number]

    def _lost(self, error: BaseException) -> None:
        self._deliver(_failure(error))


def _failure(error: BaseException) -> BatchError:
    hint = "Its scheduler and workers must be running, with this version of leiac installed."
    return BatchError(f"the cluster failed: {type(error).__name__}: {error}\n{hint}")


def _killer(number: int) -> Finished:
    error = {"kind": "worker", "message": "every worker that took this row died"}
    usage = Usage().as_dict()
    return Finished({"row": number, "error": error, "output": "", "model": None, "usage": usage})
