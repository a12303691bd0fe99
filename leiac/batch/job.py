"""What is run for each row: a program's sources, and the options that a worker needs."""

import json
import os
from hashlib import sha256
from typing import NamedTuple

from leia_runtime.tooling import (
    module_path,
)

from ..compiled import Compiled
from ..project.compiling import compile_cached
from ..project.requiring import revise
from ..project.sources import read_source, require_root, spelt_like
from ..source import SourceFile


class Job(NamedTuple):
    """All that a worker needs, so that it need not share this machine's files.

    Each source is (the name that `require` finds it by, its path, its text), the main one first.
    """

    sources: tuple[tuple[str, str, str], ...]
    agent: str | None = None
    timeout: float | None = None
    allow_stub: bool = False
    file_columns: tuple[str, ...] = ()

    @property
    def fingerprint(self) -> str:
        texts = [(name, text) for name, _, text in self.sources]
        return sha256(json.dumps([texts, self.agent, *self.file_columns]).encode()).hexdigest()


def read_sources(path: str) -> tuple[tuple[str, str, str], ...]:
    """A file and those that it requires, as a Job holds them. Raises CompileError."""
    root, found, pending = require_root(path), {}, [("", path)]
    while pending:
        name, file = pending.pop()
        if name not in found and os.path.isfile(file):
            found[name] = source = read_source(file)
            names = _required_by(compile_cached(source))
            pending += [(each, spelt_like(path, os.path.join(root, each))) for each in names]
    return tuple((name, source.path, source.text) for name, source in found.items())


def _required_by(compiled: Compiled) -> list[str]:
    return [os.path.normpath(module_path(name)) for name in compiled.requires]


def foreign_actors(sources: dict[str, SourceFile]) -> frozenset[str]:
    """What `leiac build` would tell the main file, so that its import stops at the same place."""
    compiled = {name: compile_cached(source) for name, source in sources.items()}
    told: dict[str, frozenset[str]] = {}

    def again(name: str, foreign: frozenset[str]) -> Compiled:
        told[name] = foreign
        return compile_cached(sources[name], foreign=foreign)

    revise({name: set(_required_by(each)) for name, each in compiled.items()}, compiled, again)
    return told.get("", frozenset())


def model_of(script: SourceFile) -> str:
    """An lmai script's MODEL."""
    from ..analysis.lmai.plan import plan_script
    from ..syntax.lmai import parse_lmai

    return str(plan_script(parse_lmai(script), script).settings.get("MODEL", "auto"))
