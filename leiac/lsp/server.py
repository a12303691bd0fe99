"""The server's state: the documents that come and go, and their diagnostics."""

import asyncio
import logging
import os
from collections.abc import Callable
from importlib.metadata import version
from typing import Any, NamedTuple
from urllib.parse import quote

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.uris import from_fs_path, to_fs_path

from ..diagnostics import Diagnostic
from ..project.sources import is_source
from .positions import Positions
from .workspace import Workspace

# Long enough for changes that arrive together to be checked once.
_SETTLING_SECONDS = 0.002
_SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}
_GREYED = ("unused", "unreachable")


class Buffer(NamedTuple):
    """A document as the editor has it, with its own line ends and any byte order mark."""

    uri: str
    text: str
    version: int


class Server(LanguageServer):
    def __init__(self) -> None:
        # Whole texts, since pygls applies a partial change by Python's notion of a line.
        whole = types.TextDocumentSyncKind.Full
        super().__init__("leiac", version("leiac"), text_document_sync_kind=whole)
        self.sources = Workspace()
        self.buffers: dict[str, Buffer] = {}
        self._paths: dict[str, str] = {}
        self._published: dict[str, tuple[int, list[types.Diagnostic]]] = {}
        self._checking: asyncio.TimerHandle | None = None
        logging.getLogger("pygls.protocol.json_rpc").addFilter(_is_no_refusal)
        for method, handler in _NOTIFICATIONS.items():
            self.feature(method)(handler)

    def path_of(self, uri: str) -> str:
        return self._paths.get(uri) or _path(uri, "leia")

    def uri_of(self, path: str) -> str:
        return self.buffers[path].uri if path in self.buffers else from_fs_path(path) or path

    def positions(self, path: str) -> Positions:
        has_bom = path in self.buffers and self.buffers[path].text.startswith("\ufeff")
        encoding = types.PositionEncodingKind(self.workspace.position_encoding).value
        return Positions(self.sources.source(path), encoding, has_bom)

    def supports(self, capability: str) -> bool:
        """Whether the editor has a capability, given as a path with dots."""
        found: object = self.client_capabilities
        for name in capability.split("."):
            found = getattr(found, name, None)
        return bool(found)

    def report_server_error(self, error: Exception, source: Any) -> None:
        if not isinstance(error, JsonRpcException):  # That is an answer, which the editor shows.
            super().report_server_error(error, source)

    def put(self, uri: str, text: str, number: int, language: str = "leia") -> None:
        if uri not in self._paths:
            self._paths[uri] = _path(uri, language)
            self.sources.forget_listing()
        path = self._paths[uri]
        self.buffers[path] = Buffer(uri, text, number)
        self.sources.open(path, text)
        self.check_soon()

    def drop(self, uri: str) -> None:
        path = self._paths.pop(uri, "")
        self.buffers.pop(path, None)
        self._published.pop(path, None)
        self.sources.close(path)
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))
        self.check_soon()

    def check_soon(self) -> None:
        if self._checking:
            self._checking.cancel()
        self._checking = asyncio.get_running_loop().call_later(_SETTLING_SECONDS, self._publish)

    def _publish(self) -> None:
        """Any open file may depend on the one that changed, so all are checked, from the cache."""
        for path, found in self.sources.diagnostics().items():
            uri, _, number = self.buffers[path]
            positions = self.positions(path)
            shown = [for_editor(each, positions) for each in found]
            if self._published.get(path) != (number, shown):
                self._published[path] = number, shown
                params = types.PublishDiagnosticsParams(uri, shown, number)
                self.text_document_publish_diagnostics(params)


def for_editor(found: Diagnostic, positions: Positions) -> types.Diagnostic:
    return types.Diagnostic(
        positions.range(found.start, found.end),
        f"{found.message}\nhint: {found.hint}" if found.hint else found.message,
        severity=_SEVERITIES[found.severity],
        code=found.code,
        source="leiac",
        tags=[types.DiagnosticTag.Unnecessary] if found.code in _GREYED else None,
    )


def _is_no_refusal(record: logging.LogRecord) -> bool:
    """pygls logs a traceback for each answer that is an error."""
    return not (record.exc_info and type(record.exc_info[1]) is JsonRpcException)


def _path(uri: str, language: str) -> str:
    """A document that is no file, or lacks a source's suffix, gets a path that is its alone."""
    path = os.path.abspath(to_fs_path(uri) or os.path.join(os.sep, "unsaved", quote(uri, safe="")))
    return path if is_source(path) else f"{path}.{'lmai' if language == 'lmai' else 'leia'}"


def _initialized(ls: Server, params: types.InitializedParams) -> None:
    _folders_changed(ls, params)
    if ls.supports("workspace.did_change_watched_files.dynamic_registration"):
        watchers = [types.FileSystemWatcher(each) for each in ("**/*.{leia,lmai}", "**/leia.mod")]
        options = types.DidChangeWatchedFilesRegistrationOptions(watchers)
        watching = types.Registration("sources", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        ls.client_register_capability(types.RegistrationParams([watching]))


def _folders_changed(ls: Server, params: object) -> None:
    uris = [folder.uri for folder in ls.workspace.folders.values()] or [ls.workspace.root_uri or ""]
    ls.sources.folders = [os.path.abspath(each) for each in map(to_fs_path, uris) if each]
    _disk_changed(ls, params)


def _disk_changed(ls: Server, params: object) -> None:
    ls.sources.forget_listing()
    ls.check_soon()


def _opened(ls: Server, params: types.DidOpenTextDocumentParams) -> None:
    document = params.text_document
    ls.put(document.uri, document.text, document.version, document.language_id)


def _changed(ls: Server, params: types.DidChangeTextDocumentParams) -> None:
    for change in params.content_changes[-1:]:
        ls.put(params.text_document.uri, change.text, params.text_document.version)


def _closed(ls: Server, params: types.DidCloseTextDocumentParams) -> None:
    ls.drop(params.text_document.uri)


def _saved(ls: Server, params: types.DidSaveTextDocumentParams) -> None:
    _disk_changed(ls, params)


_NOTIFICATIONS: dict[str, Callable[[Server, Any], None]] = {
    types.INITIALIZED: _initialized,
    types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS: _folders_changed,
    types.WORKSPACE_DID_CHANGE_WATCHED_FILES: _disk_changed,
    types.TEXT_DOCUMENT_DID_OPEN: _opened,
    types.TEXT_DOCUMENT_DID_CHANGE: _changed,
    types.TEXT_DOCUMENT_DID_CLOSE: _closed,
    types.TEXT_DOCUMENT_DID_SAVE: _saved,
}
