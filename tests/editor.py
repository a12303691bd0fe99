"""A client of `leiac lsp` that speaks the protocol's own JSON. `‸` in a text is the cursor."""

import json
import queue
import re
import subprocess
import sys
import threading
from pathlib import Path
from urllib.parse import unquote, urlparse

CURSOR = "‸"
REQUEST_FAILED = -32803
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2)}


class Refused(Exception):
    pass


class Editor:
    def __init__(self, encoding="utf-16"):
        command = [sys.executable, "-m", "leiac", "lsp"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.folder, self.texts, self.versions, self.published, self.asked = None, {}, {}, {}, []
        self._messages, self._count, self._codec = queue.Queue(), 0, _CODECS[encoding]
        threading.Thread(target=self._read, daemon=True).start()
        capabilities = {
            "general": {"positionEncodings": [encoding]},
            "textDocument": {"completion": {"completionItem": {"snippetSupport": True}}},
        }
        self.request("initialize", capabilities=capabilities)
        self.notify("initialized")

    def quit(self):
        try:
            self.request("shutdown")
            self._send(method="exit")
            return self.process.wait(30)
        finally:
            self.process.kill()

    def enter(self, folder):
        """Close every document, and make this the one workspace folder."""
        for name in list(self.texts):
            self.close(name)
        added, removed = (
            [{"uri": each.as_uri(), "name": ""}] if each else [] for each in (folder, self.folder)
        )
        self.folder = folder
        self.notify(
            "workspace/didChangeWorkspaceFolders", event={"added": added, "removed": removed}
        )

    def uri(self, name):
        return name if ":" in name else (self.folder / name).as_uri()

    def name(self, uri):
        return Path(unquote(urlparse(uri).path)).relative_to(self.folder).as_posix()

    def save(self, name, text):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_bytes(text.encode())
        self.notify("workspace/didChangeWatchedFiles", changes=[{"uri": self.uri(name), "type": 2}])

    def type(self, name, text, language="leia"):
        """Open or change a document. Gives the parameters of a request at its cursor."""
        before, _, after = text.partition(CURSOR)
        self._count += 1
        document = {"uri": self.uri(name), "version": self._count}
        if name in self.texts:
            changes = [{"text": before + after}]
            self.notify("textDocument/didChange", textDocument=document, contentChanges=changes)
        else:
            document |= {"languageId": language, "text": before + after}
            self.notify("textDocument/didOpen", textDocument=document)
        self.texts[name], self.versions[name] = before + after, self._count
        *above, last = re.split("\r\n|\r|\n", before)
        codec, unit = self._codec
        position = {
            "line": len(above),
            "character": len(last.encode(codec, "surrogatepass")) // unit,
        }
        return {"textDocument": {"uri": self.uri(name)}, "position": position}

    def close(self, name):
        del self.texts[name]
        self.notify("textDocument/didClose", textDocument={"uri": self.uri(name)})

    def ask(self, feature, text, name="main.leia", **more):
        return self.request(f"textDocument/{feature}", **self.type(name, text), **more)

    def diagnostics(self, name, until=lambda found: True):
        """Those for the document's latest version, once they pass a test."""
        while True:
            latest = self.published.get(self.uri(name), {})
            if latest.get("version") == self.versions[name] and until(latest["diagnostics"]):
                return latest["diagnostics"]
            self._receive()

    def text(self, name):
        return self.texts[name] if name in self.texts else (self.folder / name).read_text()

    def spanned(self, name, span):
        start, end = self._offsets(self.text(name), span)
        return self.text(name)[start:end]

    def applied(self, name, edits):
        text = self.text(name)
        spans = [(*self._offsets(text, each["range"]), each["newText"]) for each in edits]
        for start, end, new in sorted(spans, reverse=True):
            text = text[:start] + new + text[end:]
        return text

    def changed(self, edit):
        """The texts that a workspace edit gives, by name."""
        named = {self.name(uri): edits for uri, edits in edit["changes"].items()}
        return {name: self.applied(name, edits) for name, edits in named.items()}

    def request(self, method, **params):
        self._count += 1
        self._send(id=(number := self._count), method=method, params=params or None)
        while (message := self._receive()).get("id") != number or "method" in message:
            pass
        if error := message.get("error"):
            assert error["code"] == REQUEST_FAILED, (method, params, self.texts, error)
            raise Refused(error["message"])
        return message["result"]

    def notify(self, method, **params):
        self._send(method=method, params=params)

    def _offsets(self, text, span):
        starts = [0, *(each.end() for each in re.finditer("\r\n|\r|\n", text))]
        codec, unit = self._codec
        for place in span["start"], span["end"]:
            start = starts[place["line"]]
            yield start + len(text[start:].encode(codec)[: place["character"] * unit].decode(codec))

    def _send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def _receive(self):
        message = self._messages.get(timeout=60)
        if message.get("method") == "textDocument/publishDiagnostics":
            self.published[message["params"]["uri"]] = message["params"]
        elif "method" in message:
            self.asked.append(message)
        return message

    def _read(self):
        stream = self.process.stdout
        while header := stream.readline():
            while stream.readline().strip():
                pass
            self._messages.put(json.loads(stream.read(int(header.partition(b":")[2]))))
