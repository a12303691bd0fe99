"""The programs that the playground offers, bundled or of the project, and their recordings."""

import shlex
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from leia_runtime import Replay

from ..diagnostics import CompileError
from ..interpret.lmai import load_lmai
from ..project.sources import is_source, read_source
from ..source import SourceFile
from .project import is_inside


class Recording(NamedTuple):
    """`file` is empty for a program that has none, whose replay answers no request."""

    file: str
    # The command that records it again.
    command: str

    def replay(self) -> Replay:
        """Raises RecordingError."""
        replay = Replay(self.file or [])
        replay.command = lambda: self.command
        return replay


class Example(NamedTuple):
    """`source.path` starts from `folder`, which is a real path."""

    source: SourceFile
    folder: str

    @property
    def inputs(self) -> dict[str, str]:
        """Those of an lmai script's `# inputs:` comment, with which it was recorded."""
        if self.source.is_lmai:
            with suppress(CompileError):
                script = load_lmai(self.source)
                return {name: text for name, text in script.demo.items() if name in script.inputs}
        return {}

    @property
    def recording(self) -> Recording:
        path = str(Path(self.source.path).with_suffix(".records.json"))
        command = shlex.join(["leiac", "run", self.source.path, "--record", path])
        file = str(Path(self.folder, path)) if is_inside(self.folder, path) else ""
        return Recording(file, command)

    def is_unedited_in(self, source: SourceFile, inputs: Any) -> bool:
        return source.text == self.source.text and (inputs or {}) == self.inputs

    def as_dict(self) -> dict[str, Any]:
        source, heading = self.source, self.source.lines[0]
        return {
            "name": Path(source.path).stem,
            "mode": "lmai" if source.is_lmai else "leia",
            "description": heading.lstrip("/# ") if heading.startswith(("//", "#")) else "",
            "source": source.text,
            "inputs": self.inputs,
            "recorded": bool(self.recording.file),
        }


def bundled_folder() -> Path:
    """A wheel has the repository's folder inside this package."""
    here = Path(__file__).parent
    return here / "bundled" if (here / "bundled").is_dir() else here.parents[1] / "examples"


def read_examples(folder: Path) -> dict[str, Example]:
    """By file name. A file that is not UTF-8 is left out."""
    examples = {}
    for path in sorted(path for path in folder.glob("*") if is_source(path.name)):
        with suppress(CompileError):
            source = SourceFile(path.name, read_source(path).text)
            examples[path.name] = Example(source, str(folder.resolve()))
    return examples
