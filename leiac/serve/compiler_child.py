"""The process that compiles for the playground, one source after another."""

import json
import sys
from contextlib import suppress
from typing import Any

from ..check import check_source
from ..compiler import compile_source
from ..diagnostics import CompileError
from ..interpret.lmai import load_lmai
from ..source import SourceFile
from .confine import confine
from .faults import problems_of

_MEMORY_MEGABYTES = 512


def _describe(source: SourceFile) -> dict[str, Any]:
    problems = [problem._asdict() for problem in problems_of(check_source(source))]
    described: dict[str, Any] = {"python": None, "diagnostics": problems, "inputs": []}
    with suppress(CompileError):
        described["python"] = compile_source(source).python
        if source.is_lmai:
            script = load_lmai(source)
            described["inputs"] = [
                {"name": name, "required": name in script.required, "demo": script.demo.get(name)}
                for name in script.inputs
            ]
    return described


def main() -> None:
    confine(_MEMORY_MEGABYTES)
    for line in sys.stdin.buffer:
        print(json.dumps(_describe(SourceFile(*json.loads(line)))), flush=True)
