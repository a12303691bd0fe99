"""API keys that are written into a source."""

import re
from collections.abc import Iterator
from contextlib import suppress

from ..analysis.jumps import returned_by
from ..analysis.library import field_name
from ..analysis.scopes import Variable
from ..diagnostics import CompileError, Diagnostic, concealed
from ..keys import Span, evident_keys, is_random, is_secret
from ..limits import compiling
from ..source import SourceFile
from ..syntax import tree
from .definitions import model_tables
from .subject import Subject, argument

_LOOKUP = r'(?:os\.getenv|llm\.config\.secret)\("[A-Z0-9_]+"\)'
# An `api_key`, with its value if all of that is a read of the environment, a plain text, or both.
_API_KEY = re.compile(
    rf'api_key(?P<value>: *(?:{_LOOKUP}|(?:{_LOOKUP} *\|\| *)?"(?P<text>[\w-]*)")'
    r"(?=\s*(?:[,}]|\w+:)))?"
)
_SENT_SETTINGS = re.compile(r"\b(?:headers|extra|env)[\"'\]]{0,2}\s*:")
_SECRET_NAME = re.compile(r"(?i)(?:key|token|secret|password|auth|authorization)$")
_SCHEME = re.compile(r"(?i)(?:(?:bearer|basic|token) +)?")


def refuse_keys(source: SourceFile) -> None:
    """Raise CompileError if the file holds a key. Most files need only be searched, not parsed."""
    subject = None
    with compiling(source):
        uses = () if source.is_lmai else _API_KEY.finditer(source.text)
        has_settings = not source.is_lmai and _SENT_SETTINGS.search(source.text)
        if has_settings or any(not use["value"] or is_secret(use["text"] or "") for use in uses):
            with suppress(CompileError):
                subject = Subject(source)
        spans = literal_keys(source, subject)
    if spans:
        raise CompileError(concealed([refusal(source, span) for span in spans], spans))


def refusal(source: SourceFile, span: Span) -> Diagnostic:
    message = "this looks like an API key, which would be committed with the generated code"
    hint = 'read it with `os.getenv("NAME")`'
    if source.is_lmai:
        hint = "remove it: providers read their keys from the environment"
    return Diagnostic("literal-key", message, source, *span, f"{hint}; if it was shared, revoke it")


def literal_keys(source: SourceFile, subject: Subject | None) -> list[Span]:
    """Where the keys are, in order and apart. With no `subject`, only the text is searched."""
    spans = [*evident_keys(source.text), *(_given_keys(subject) if subject else ())]
    apart: list[Span] = []
    for start, end in sorted(spans):
        if apart and start < apart[-1][1]:
            start, end = apart[-1][0], max(end, apart.pop()[1])
        apart.append((start, end))
    return apart


def _given_keys(subject: Subject) -> Iterator[Span]:
    """The texts that reach an `api_key`, a model's `headers` or `extra`, or a server's credentials.

    As a model's key, or under a name such as `x-api-key`, any text but a placeholder is a key.
    """
    tables = set(map(subject.value, model_tables(subject).values()))
    models = {subject.value(at.value) for each in tables for at in subject.fields(each).values()}
    pending: list[tuple[tree.Node | None, bool]] = [
        (subject.field(table, "api_key"), table in models or "protocol" in subject.fields(table))
        for table in subject.all(tree.TableLiteral)
    ]
    for table in subject.all(tree.TableLiteral):
        if table in models or "protocol" in subject.fields(table):
            pending += _sent_values(subject, table)
    for _, call in subject.calls("llm.mcp"):
        for setting in ("headers", "env"):
            given = subject.fields(subject.field(argument(call, 0), setting))
            pending += [(at.value, True) for name, at in given.items() if _SECRET_NAME.search(name)]
    stored: dict[Variable | None, list[tree.Expression]] = {}
    for target, value in _stores(subject):
        if isinstance(target, tree.Name):
            stored.setdefault(subject.scopes.variables.get(target), []).append(value)
        elif field_name(target.key) == "api_key":
            pending.append((value, False))
    seen: set[tuple[object, bool]] = set()
    while pending:
        node, is_the_key = pending.pop()
        variable = subject.scopes.variable_of(node)
        if node is None or (variable or node, is_the_key) in seen:
            continue
        seen.add((variable or node, is_the_key))
        match node:
            case tree.Constant(str(text)):
                text = _SCHEME.sub("", text, 1)
                if is_secret(text) and (is_the_key or is_random(text)):
                    yield node.start + 1, node.end - 1
            case tree.Name() if variable:
                pending += [(each, is_the_key) for each in stored.get(variable, ())]
            case tree.Binary("||") | tree.Parenthesized():
                pending += [(each, is_the_key) for each in tree.children(node)]
            case tree.Binary("&&", _, right):
                pending.append((right, is_the_key))
            case tree.Index(container, key):
                pending.append((subject.field(container, field_name(key) or ""), is_the_key))
            case tree.Call(callee, arguments):
                # The first argument names the key, and a later one may be its default.
                pending += [(each, False) for each in [subject.value(callee), *arguments[1:]]]
            case tree.Function():
                pending += [(each, False) for each in returned_by(node)]
            case tree.Concat() | tree.TableLiteral() | tree.Field():
                pending += [(each, False) for each in tree.children(node)]


def _sent_values(subject: Subject, model: tree.Expression) -> Iterator[tuple[tree.Node, bool]]:
    """The values of `headers` and `extra`, each with whether its name says that it is a key."""
    for setting in ("headers", "extra"):
        for name, field in subject.fields(subject.field(model, setting)).items():
            # `prompt_cache_key` and the like only group requests.
            is_key = setting == "headers" or name.endswith(("api_key", "token", "secret"))
            if not name.endswith(("model", "models")):
                yield field.value, is_key and bool(_SECRET_NAME.search(name))


def _stores(subject: Subject) -> Iterator[tuple[tree.Target, tree.Expression]]:
    for declaration in subject.all(tree.Declare):
        yield from zip(declaration.names, declaration.values, strict=False)
    for assignment in subject.all(tree.Assign):
        yield from zip(assignment.targets, assignment.values, strict=False)
