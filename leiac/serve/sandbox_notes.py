"""What `leiac check` accepts in a Leia file, but a run in the sandbox refuses or skips."""

from collections.abc import Iterator
from contextlib import suppress

from leia_runtime.tooling import BUILT_IN, HOST_MODULES, module_path

from ..check import requires
from ..check.definitions import model_tables, tools_in
from ..check.subject import Subject, argument, key_of
from ..check.tags import tag_of
from ..diagnostics import CompileError, Diagnostic, concealed
from ..limits import compiling
from ..source import SourceFile
from ..syntax import tree
from .project import ProjectFiles

# A place, what cannot be done there, and what to do about it.
Refusal = tuple[tree.Node, str, str]

_ELSEWHERE = "it works with `leiac run`"
_REACHING_CALLS = {
    "llm.mcp": "reach an MCP server",
    "llm.file_store": "keep pauses in files",
    "llm.config.env": "read a variable",
}
_PROVIDER_FIELDS = ("protocol", "headers", "extra")


def sandbox_notes(source: SourceFile, files: ProjectFiles | None) -> list[Diagnostic]:
    """None for a file that does not parse, since that has an error already."""
    with suppress(CompileError), compiling(source):
        return [] if source.is_lmai else concealed(_notes(Subject(source), files))
    return []


def _notes(subject: Subject, files: ProjectFiles | None) -> Iterator[Diagnostic]:
    for block in subject.all(tree.Evaluate):
        keyword = tree.Node(start=block.start, end=block.start + len("evaluate"))
        message = f'a run skips the `evaluate` block "{block.name}"'
        yield subject.warning("skipped", message, keyword, "`leiac evaluate` runs it")
    for node, what, hint in _outside_evaluate(
        subject, [*_own(subject), *_required(subject, files)]
    ):
        yield subject.warning("sandbox", f"the playground's sandbox cannot {what}", node, hint)


def _outside_evaluate(subject: Subject, refusals: list[Refusal]) -> list[Refusal]:
    blocks = subject.all(tree.Evaluate)
    return [each for each in refusals if not any(b.start <= each[0].start < b.end for b in blocks)]


def _own(subject: Subject) -> Iterator[Refusal]:
    for index in subject.all(tree.Index):
        if (module := subject.module(index.container)) in HOST_MODULES:
            yield index, f"use `{subject.builtin(index) or module}`", _ELSEWHERE
    for string in subject.all(tree.TaggedString):
        if string.tag in BUILT_IN and BUILT_IN[string.tag][0] == "host":
            yield tag_of(string), f"use the tag `{string.tag}`", _ELSEWHERE
    for name, call in subject.calls(*_REACHING_CALLS):
        yield call.callee, _REACHING_CALLS[name], _ELSEWHERE
    for _, call in subject.calls("llm.file"):
        if subject.text(argument(call, 0)) is not None:
            yield call.callee, "read a file", "give its content, as `llm.file({data: ...})`"
    for tool in tools_in(subject):
        if field := subject.fields(tool.options).get("extern"):
            hint = "give the tool a `fn` to try it here"
            yield key_of(field), "call an extern tool, whose body is Python's", hint
    for table in model_tables(subject).values():
        for alias, entry in subject.fields(table).items():
            given = subject.fields(entry.value)
            if key := next((each for each in _PROVIDER_FIELDS if each in given), None):
                hint = f"without `{key}`, its requests go to the server's provider"
                yield key_of(given[key]), f"let the model `{alias}` declare its provider", hint


def _required(subject: Subject, files: ProjectFiles | None) -> Iterator[Refusal]:
    for name, missing, _ in requires.requirements(subject):
        if not missing or missing.code != "missing-module":
            continue
        node = tree.Node(start=missing.start, end=missing.end)
        if files is None:
            yield node, "require a file", "only a project's sources can require each other here"
            continue
        main = subject.source.path
        if required := files.read(files.path_of(module_path(name), main)):
            for source in [required, *files.required_by(required, main)]:
                for _, what, hint in _refusals_in(source)[:1]:
                    yield node, f"{what}, as {source.path} does", hint


def _refusals_in(source: SourceFile) -> list[Refusal]:
    with suppress(CompileError), compiling(source):
        subject = Subject(source)
        return _outside_evaluate(subject, [*_own(subject)])
    return []
