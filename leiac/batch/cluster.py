"""Running rows on a Dask cluster, which runs again those that a lost worker held."""

import threading
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from leia_runtime.lmai import Usage

from ..extras import missing_extra
from . import BatchError
from .job import Job, RowRunner
from .metering import Meter
from .pacing import Allowance, at_gate
from .results import Record
from .rows import Row

# Takes each finished row on any thread, or a fault that ends the job.
Deliver = Callable[[Record | Exception], object]

_CONNECT_SECONDS = 10
_loading = threading.Lock()
_runner_for = cache(RowRunner)


def run_row(job: Job, allowance: Allowance, row: Row) -> Any:
    """What a worker does. It compiles each job once."""
    with _loading:
        runner = _runner_for(job)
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

    def submit(self, row: Row) -> None:
        # In a partial, Dask leaves the row's data alone, where it would search it for its keys.
        task = partial(run_row, self._job, self._allowance, row)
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
        hint = "Its scheduler and workers must be running, with this version of leiac installed."
        self._deliver(BatchError(f"the cluster failed: {type(error).__name__}: {error}\n{hint}"))


def _killer(number: int) -> Record:
    error = {"kind": "worker", "message": "every worker that took this row died"}
    return {"row": number, "error": error, "output": "", "usage": Usage().as_dict()}
