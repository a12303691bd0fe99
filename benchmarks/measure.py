"""What the benchmarks share: measured processes, the best of several runs, and tables."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
LEIAC = (sys.executable, "-c", "from leiac.cli import main; main()")  # As the installed script.
LONG_ENOUGH = 8  # Seconds. Noise matters little to work that takes this long.

# A process inherits its parent's peak memory, so a tiny parent starts it and reads the meters.
METER = """\
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
wall, cpu = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
os.write(2, f"\\n{os.waitstatus_to_exitcode(status)} {wall} {cpu} {peak / 1e6}".encode())
"""


class Options(NamedTuple):
    quick: bool
    venv: Path | None
    coconut_lines: int

    def size(self, usual: int) -> int:
        return max(1, usual // 10) if self.quick else usual

    def runs(self, usual: int) -> int:
        return 1 if self.quick else usual

    def peer_command(self, name: str) -> Path:
        """A program in the environment that holds the other compilers and libraries."""
        return (self.venv or _install_peers(HERE / ".venv")) / "bin" / name


def _install_peers(venv: Path) -> Path:
    wanted, installed = HERE / "requirements.txt", venv / "installed.txt"
    if not installed.exists() or installed.read_text() != wanted.read_text():
        print(f"Installing {wanted.name} into {venv} ...", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", "--clear", venv], check=True)
        subprocess.run([venv / "bin" / "pip", "install", "--quiet", "-r", wanted], check=True)
        shutil.copy(wanted, installed)
    return venv


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float = 0
    output: str = ""


class Workspace:
    """A folder with its own cache. Processes in it inherit no key, proxy or setting."""

    def __init__(self, folder: Path, variables: Mapping[str, str]) -> None:
        self.folder, self._cache = folder, folder / ".cache"
        own = {"PATH": os.defpath, "HOME": str(folder), "XDG_CACHE_HOME": str(self._cache)}
        self.environment = {**own, **variables}

    def write(self, name: str, text: str) -> None:
        (self.folder / name).write_text(text, encoding="utf-8")

    def run(self, *command: object, status: int = 0, cold: bool = False) -> Cost:
        """Measure a process, with its threads and children. `cold` empties leiac's cache first."""
        if cold:
            shutil.rmtree(self._cache, ignore_errors=True)
        words = list(map(str, command))
        done = subprocess.run(
            [sys.executable, "-I", "-S", "-c", METER, *words],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )
        expect(done.returncode == 0, f"cannot start {words[0]}")
        errors, _, readings = done.stderr.rpartition("\n")
        ended, *figures = map(float, readings.split())
        expect(ended == status, f"{words} exited {ended:.0f}\n{(done.stdout + errors)[-3000:]}")
        return Cost(*figures, done.stdout)

    def leiac(self, *arguments: object, status: int = 0, cold: bool = False) -> Cost:
        return self.run(*LEIAC, *arguments, status=status, cold=cold)


@contextmanager
def workspace(variables: Mapping[str, str] | None = None) -> Iterator[Workspace]:
    with TemporaryDirectory() as name:
        yield Workspace(Path(name), variables or {})


def expect(condition: object, complaint: str) -> None:
    """A wrong answer has no speed, so it ends the run."""
    if not condition:
        sys.exit(f"error: {complaint}")


def timed(work: Callable[..., object], *arguments: object) -> Cost:
    """Measure a call in this process."""
    wall, cpu = time.perf_counter(), time.process_time()
    work(*arguments)
    return Cost(time.perf_counter() - wall, time.process_time() - cpu)


def best_of_each(runs: int, *works: Callable[[], Cost]) -> list[Cost]:
    """The least of each figure. The works take turns, so that a busy machine slows all alike."""
    rounds, started = [], time.monotonic()
    while len(rounds) < runs and time.monotonic() - started < LONG_ENOUGH:
        rounds.append([work() for work in works])
    return [Cost(*map(min, zip(*costs, strict=True))) for costs in zip(*rounds, strict=True)]


def best(runs: int, work: Callable[[], Cost]) -> Cost:
    return best_of_each(runs, work)[0]


def repeated(unit: str, count: int) -> str:
    """Copies of a piece of source, each with its own number in place of NUMBER."""
    return "".join(unit.replace("NUMBER", str(number)) for number in range(count))


def print_table(header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    titles = list(header)
    rule = ["---", *["--:"] * (len(titles) - 1)]
    lines = [f"| {' | '.join(map(str, row))} |" for row in (titles, rule, *rows)]
    print(*lines, sep="\n", end="\n\n", flush=True)


def print_growth(jobs: Iterable[tuple[Callable[[int], Mapping[str, Cost]], int]]) -> None:
    """Run each job at its size and at ten times it. A job gives a cost for each of its rows."""
    rows = []
    for job, size in jobs:
        usual, tenfold = job(size), job(size * 10)
        for name in usual:
            few, many = usual[name], tenfold[name]
            seconds = f"{few.cpu:.2f}", f"{many.cpu:.2f}", f"{many.cpu / few.cpu:.1f}x"
            memory = f"{few.megabytes:.0f}, {many.megabytes:.0f}"
            rows.append([name, f"{size:,}", *seconds, memory])
    print_table(["Job", "Size", "CPU s", "At ten times", "Growth", "Peak MB"], rows)
