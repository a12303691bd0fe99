"""The protocol's requests, each answered by a language's feature."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from ..check.keys import refuse_keys
from ..diagnostics import CompileError, Fix
from ..formatting import formatted
from ..limits import compiling
from ..project.compiling import compile_by_name
from . import navigation
from .answers import Heading, Refusal
from .server import Server, for_editor

SHOW_PYTHON = "leiac.showPython"
_MOST_SYMBOLS = 500

Handler = Callable[[Server, Any], Any]
_HANDLERS: list[tuple[str, object, Handler]] = []


class Request:
    """A request about one document."""

    def __init__(self, server: Server, uri: str) -> None:
        self.server, self.path = server, server.path_of(uri)
        self.source = server.sources.source(self.path)
        self.positions = server.positions(self.path)
        self.language = navigation.language_of(server.sources, self.path)

    def locations(self, found: navigation.Found) -> list[types.Location]:
        return [
            types.Location(self.server.uri_of(path), self.server.positions(path).range(*each[:2]))
            for path, each in found
        ]

    def edit(self, edits: dict[str, list[Fix]]) -> types.WorkspaceEdit:
        changes = {}
        for path, fixes in edits.items():
            span = self.server.positions(path).range
            changes[self.server.uri_of(path)] = [
                types.TextEdit(span(*at[:2]), at.text) for at in fixes
            ]
        return types.WorkspaceEdit(changes)


def create_server() -> Server:
    server = Server()
    for method, options, handler in _HANDLERS:
        server.feature(method, options)(handler)
    server.feature(types.WORKSPACE_SYMBOL)(_workspace_symbols)
    server.command("leiac.python")(_python)
    server.command(SHOW_PYTHON)(_show_python)
    return server


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise JsonRpcException(str(refusal), types.LSPErrorCodes.RequestFailed) from None


def _answers(
    method: str, options: object = None
) -> Callable[[Callable[[Request, Any], Any]], None]:
    def register(answer: Callable[[Request, Any], Any]) -> None:
        def handler(ls: Server, params: Any) -> Any:
            request = Request(ls, params.text_document.uri)
            try:
                with _refusals(), compiling(request.source):
                    return answer(request, params)
            except CompileError:  # The file's diagnostics say what is wrong with it.
                return None

        _HANDLERS.append((method, options, handler))

    return register


def _markdown(text: str) -> types.MarkupContent | None:
    return types.MarkupContent(types.MarkupKind.Markdown, text) if text else None


@_answers(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=[*'."{']))
def _complete(request: Request, params: types.CompletionParams) -> list[types.CompletionItem]:
    offset = request.positions.offset(params.position)
    is_brace = params.context and params.context.trigger_character == "{"
    if is_brace and not request.source.text.endswith(("${", "{{"), 0, offset):
        return []  # Enter after a block's brace must start a line, and not take a completion.
    found = request.language.completions(request.path, offset)
    if found is None:
        return []
    span = request.positions.range(found.start, found.end)
    has_snippets = request.server.supports(
        "text_document.completion.completion_item.snippet_support"
    )
    items = []
    for place, (label, kind, detail, documentation, text, snippet) in enumerate(found.choices):
        is_snippet = has_snippets and snippet
        item = types.CompletionItem(
            label,
            kind=kind,
            detail=detail or None,
            documentation=_markdown(documentation),
            sort_text=f"{place:05}",
            text_edit=types.TextEdit(span, snippet if is_snippet else text or label),
            insert_text_format=types.InsertTextFormat.Snippet if is_snippet else None,
        )
        items.append(item)
    return items


@_answers(types.TEXT_DOCUMENT_HOVER)
def _hover(request: Request, params: types.HoverParams) -> types.Hover | None:
    found = request.language.hover(request.path, request.positions.offset(params.position))
    contents = _markdown(found.markdown) if found else None
    return (
        types.Hover(contents, request.positions.range(*found[:2])) if found and contents else None
    )


@_answers(types.TEXT_DOCUMENT_SIGNATURE_HELP, types.SignatureHelpOptions([*"(,"]))
def _signature(request: Request, params: types.SignatureHelpParams) -> types.SignatureHelp | None:
    found = request.language.signature(request.path, request.positions.offset(params.position))
    if found is None:
        return None
    label, width = found.label, request.positions.width
    parameters = [
        types.ParameterInformation((width(label[:start]), width(label[:end])))
        for start, end in found.parameters
    ]
    shown = types.SignatureInformation(label, _markdown(found.documentation), parameters)
    return types.SignatureHelp([shown], 0, found.active)


@_answers(types.TEXT_DOCUMENT_DEFINITION)
def _definition(request: Request, params: types.DefinitionParams) -> list[types.Location]:
    offset = request.positions.offset(params.position)
    found = navigation.occurrence_at(request.language, request.path, offset)
    return request.locations(
        navigation.definitions(request.language, found.symbol) if found else []
    )


@_answers(types.TEXT_DOCUMENT_REFERENCES)
def _references(request: Request, params: types.ReferenceParams) -> list[types.Location]:
    request.server.sources.forget_listing()
    offset = request.positions.offset(params.position)
    found = navigation.occurrence_at(request.language, request.path, offset)
    uses = navigation.references(request.language, request.path, found.symbol) if found else []
    with_all = params.context.include_declaration
    return request.locations([(path, each) for path, each in uses if with_all or not each.defines])


@_answers(types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT)
def _highlights(request: Request, params: Any) -> list[types.DocumentHighlight]:
    offset = request.positions.offset(params.position)
    found = navigation.occurrence_at(request.language, request.path, offset)
    return [
        types.DocumentHighlight(request.positions.range(each.start, each.end))
        for each in request.language.occurrences(request.path)
        if found and each.symbol == found.symbol
    ]


@_answers(types.TEXT_DOCUMENT_PREPARE_RENAME)
def _prepare_rename(request: Request, params: Any) -> types.PrepareRenamePlaceholder:
    offset = request.positions.offset(params.position)
    start, end, symbol, _ = navigation.renamable(request.language, request.path, offset)
    return types.PrepareRenamePlaceholder(request.positions.range(start, end), symbol.name)


@_answers(types.TEXT_DOCUMENT_RENAME)
def _rename(request: Request, params: types.RenameParams) -> types.WorkspaceEdit:
    sources, offset = request.server.sources, request.positions.offset(params.position)
    sources.forget_listing()
    return request.edit(navigation.rename(sources, request.path, offset, params.new_name))


@_answers(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
def _outline(request: Request, params: object) -> list[types.DocumentSymbol]:
    def symbol(heading: Heading) -> types.DocumentSymbol:
        name, kind, detail, named, whole, children = heading
        spans = request.positions.range(*whole), request.positions.range(*named)
        inner = [*map(symbol, children)]
        return types.DocumentSymbol(name.strip() or '""', kind, *spans, detail, children=inner)

    return [*map(symbol, request.language.outline(request.path))]


def _workspace_symbols(ls: Server, params: Any) -> list[types.WorkspaceSymbol]:
    """Those whose names have the query's letters in order."""
    gaps = (f"[^{letter}]*+{letter}" for letter in map(re.escape, params.query))
    is_wanted = re.compile("".join(gaps), re.IGNORECASE).match
    found: list[types.WorkspaceSymbol] = []
    ls.sources.forget_listing()
    for path in ls.sources.files():
        outline = navigation.language_of(ls.sources, path).outline(path)
        inner = [(child, each.name) for each in outline for child in each.children]
        for heading, container in [*((each, None) for each in outline), *inner]:
            if is_wanted(heading.name):
                place = types.Location(ls.uri_of(path), ls.positions(path).range(*heading.named))
                found.append(
                    types.WorkspaceSymbol(
                        place, heading.name, heading.kind, container_name=container
                    )
                )
        if len(found) >= _MOST_SYMBOLS:
            break
    return found


@_answers(types.TEXT_DOCUMENT_FORMATTING)
def _format(request: Request, params: object) -> list[types.TextEdit]:
    """One edit, of the lines from the first that changes to the last, so that the cursor stays."""
    old, new = (text.split("\n") for text in (request.source.text, formatted(request.source)))
    if old == new:
        return []
    first = len(os.path.commonprefix([old[:-1], new[:-1]]))
    kept = len(os.path.commonprefix([old[:first:-1], new[:first:-1]]))
    start = request.source.start_of(first + 1)
    end = start + len("\n".join(old[first : len(old) - kept]))
    buffer = request.server.buffers.get(request.path)
    line_end = "\r\n" if buffer and "\r\n" in buffer.text else "\n"
    text = line_end.join(new[first : len(new) - kept])
    return [types.TextEdit(request.positions.range(start, end), text)]


_ACTION_KINDS = [types.CodeActionKind.QuickFix, types.CodeActionKind.Source]


@_answers(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions(_ACTION_KINDS))
def _actions(request: Request, params: types.CodeActionParams) -> list[types.CodeAction]:
    lines = range(params.range.start.line + 1, params.range.end.line + 2)
    actions = []
    for found in request.server.sources.diagnostics().get(request.path, ()):
        if found.fix and found.line in lines:
            old, new = request.source.text[found.fix.start : found.fix.end], found.fix.text
            action = types.CodeAction(
                f"Change `{old.strip()}` to `{new.strip()}`" if new else f"Remove `{old}`",
                types.CodeActionKind.QuickFix,
                [for_editor(found, request.positions)],
                is_preferred=True,
                edit=request.edit({request.path: [found.fix]}),
            )
            actions.append(action)
    title = "Show the generated Python"
    command = types.Command(title, SHOW_PYTHON, arguments=[params.text_document.uri])
    actions.append(types.CodeAction(title, types.CodeActionKind.Source, command=command))
    only = params.context.only
    return [each for each in actions if not only or each.kind in only]


def _python(ls: Server, uri: str) -> str:
    path = ls.path_of(uri)
    source = ls.sources.source(path)
    with _refusals():
        try:
            refuse_keys(source)
            return compile_by_name(source, foreign=ls.sources.foreign(path)).python
        except CompileError as error:
            first = error.diagnostics[0]
            raise Refusal(f"line {first.line} does not compile: {first.message}") from None


def _show_python(ls: Server, uri: str) -> None:
    """Has the editor open a copy of the module, which needs no code on the editor's side."""
    copy = Path(_scratch().name, Path(ls.path_of(uri)).stem[-100:] + ".py")
    copy.write_text(_python(ls, uri), encoding="utf-8")
    ls.window_show_document(types.ShowDocumentParams(copy.as_uri(), take_focus=True))


@cache
def _scratch() -> TemporaryDirectory[str]:
    """A private folder, which is removed when the server exits."""
    return TemporaryDirectory(prefix="leiac-")
