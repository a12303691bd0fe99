"""The bundled examples, and their recordings."""

from pathlib import Path
from typing import Any, NamedTuple

from leia_runtime import Replay
from leia_runtime.tooling import Record, read_records

from ..diagnostics import CompileError
from ..interpret.lmai import load_lmai
from ..project.sources import is_source, read_source
from ..source import SourceFile
from .submission import Submission


class Example(NamedTuple):
    submission: Submission
    records: list[Record]

    def is_unedited_in(self, sent: Submission) -> bool:
        source, inputs, _ = self.submission
        return sent.source.text == source.text and (sent.inputs or {}) == inputs

    def replay(self) -> Replay:
        # The server makes each of a child's requests on a thread of its own.
        return Replay(self.records, any_order=True)

    def as_dict(self) -> dict[str, Any]:
        source, inputs, _ = self.submission
        name, _, mode = source.path.rpartition(".")
        heading = source.lines[0]
        return {
            "name": name,
            "mode": mode,
            "description": heading.lstrip("/# ") if heading.startswith(("//", "#")) else "",
            "source": source.text,
            "inputs": inputs,
            "recorded": bool(self.records),
        }


def bundled_folder() -> Path:
    """A wheel has the repository's folder inside this package."""
    here = Path(__file__).parent
    return here / "bundled" if (here / "bundled").is_dir() else here.parents[1] / "examples"


def read_examples(folder: Path) -> dict[str, Example]:
    """By file name. A file that does not compile is left out."""
    examples = {}
    for path in sorted(path for path in folder.glob("*") if is_source(path.name)):
        try:
            source = SourceFile(path.name, read_source(path).text)
            inputs = _demo_inputs(source)
        except CompileError:
            continue
        recording = path.with_suffix(".records.json")
        records = read_records(recording) if recording.exists() else []
        examples[path.name] = Example(Submission(source, inputs), records)
    return examples


def _demo_inputs(source: SourceFile) -> dict[str, str]:
    if not source.is_lmai:
        return {}
    script = load_lmai(source)
    return {name: text for name, text in script.demo.items() if name in script.inputs}
