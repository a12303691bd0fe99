"""Runs every family of checks on one file."""

from ..analysis.lmai.warnings import lmai_warnings
from ..diagnostics import CompileError
from ..limits import compiling
from ..source import SourceFile
from ..syntax import tree
from ..syntax.parser import parse
from ..syntax.rereading import StatementCache
from . import (
    agents,
    exports,
    fields,
    habits,
    keys,
    members,
    models,
    names,
    requires,
    results,
    schemas,
    tags,
    texts,
    tools,
)
from .report import Report
from .subject import Subject

_FAMILIES = (names, habits, texts, results, fields, models, tools, agents, schemas, exports)
# A tree no deeper than this is far from all of Python's limits on nesting.
_SAFE_DEPTH = 36


def examine(
    source: SourceFile, foreign: frozenset[str] = frozenset(), cache: StatementCache | None = None
) -> Report:
    report, subject = Report(), None
    try:
        with compiling(source):
            if source.is_lmai:
                from ..syntax.lmai import parse_lmai

                report.certain += lmai_warnings(parse_lmai(source), source)
            else:
                subject = Subject(source, foreign, parse(source, cache))
                _examine_leia(subject, report)
    except CompileError as error:
        report.certain += error.diagnostics
    report.keys = keys.literal_keys(source, subject)
    report.certain += [keys.refusal(source, span) for span in report.keys]
    return report


def _examine_leia(subject: Subject, report: Report) -> None:
    report.subject = subject
    report.certain += subject.errors
    for family in _FAMILIES:
        report.certain += family.check(subject)
    report.certain += [*members.replacements(subject), *members.unsupported(subject)]
    report.certain += tags.wrong_forms(subject)
    report.needs += [*members.needs(subject), *tags.needs(subject)]
    report.additions |= {*members.additions(subject), *tags.additions(subject)}
    report.requirements += requires.requirements(subject)
    report.is_library = any(type(each) is tree.Return for each in subject.block.statements[-1:])
    if not subject.errors:
        report.actors = subject.effects.actors(subject.statements)
        report.trusted = frozenset(subject.effects.trusted)
    # The emitter is slow, and refuses only what Python cannot nest.
    if not subject.errors and subject.depth > _SAFE_DEPTH:
        from ..compiler import compile_source

        compile_source(subject.source)
