"""Diagnostics, their quick fixes, positions, formatting and the generated Python."""

import os
from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest

from editor import Editor, Refused
from leiac.compiler import compile_source
from leiac.source import SourceFile


def codes(found):
    return [each["code"] for each in found]


def fixed(editor, name, text):
    document = editor.type(name, text)["textDocument"]
    fault = editor.diagnostics(name)[0]
    context = {"diagnostics": [fault], "only": ["quickfix"]}
    action, *_ = editor.request(
        "textDocument/codeAction", textDocument=document, range=fault["range"], context=context
    )
    return editor.changed(action["edit"])[name]


@pytest.mark.parametrize(
    ("name", "template", "wrong", "right"),
    [
        ("a.leia", 'total := 1\nprint("${@}")', "totl", "total"),
        ("a.leia", "total := 1\nfunc f() { @ = 2 }", "totl", "total"),
        ("a.leia", "print(@)", "None", "nil"),
        ("a.leia", 'print(string.@("a"))', "uper", "upper"),
        ("a.leia", 'print(string["@"]("a"))', "uper", "upper"),
        ("a.leia", 'a := agent {name: "a", @: 3}', "max_turns", "max_steps"),
        ("a.leia", "print(@`[]`)", "jsn", "json"),
        ("a.leia", 'j := require("@")', "jsonn", "json"),
        ("a.leia", "print(1 @ 2)", "and", "&&"),
        ("a.leia", "x := 1\nif x @ 1 {}", "=", "=="),
        ("a.leia", "x @ 1", "=", ":="),
        ("a.leia", 'print("a" @ arg[1])', "+", ".."),
        ("a.leia", "t := {@: 1}", '"a b"', '["a b"]'),
        ("a.leia", "print(1)@", "}", ""),
        ("a.leia", "goto @\ndone: ;", "don", "done"),
        ("a.lmai", '@ "x"', "PRNT", "PRINT"),
        ("a.lmai", "MODEL @:x", "olama", "ollama"),
        ("a.lmai", 'PROMPT greet = "x"\nASK @ -> r', "gret", "greet"),
        ("a.lmai", 'SHAPE s = {"label": 1}\nASK "x" -> r AS s\nPRINT "{{r.@}}"', "labl", "label"),
    ],
)
def test_a_quick_fix_cures_its_fault(editor, name, template, wrong, right):
    assert fixed(editor, name, template.replace("@", wrong)) == template.replace("@", right)
    editor.type(name, template.replace("@", right))
    assert editor.diagnostics(name) == []


AWKWARD = '\ufeffprint("😀é\u2028\f", one)\r\n// 😀\r\nprint("😀", two)\rprint(three)'


def test_positions_count_utf16_units(editor):
    editor.type("a.leia", AWKWARD)
    found = editor.diagnostics("a.leia")
    assert [editor.spanned("a.leia", each["range"]) for each in found] == ["one", "two", "three"]
    assert found[0]["range"]["start"] == {"line": 0, "character": 16}
    edit = editor.ask("rename", '\ufeffs := "😀"; ‸n := 1\r\nprint("😀${n}")', newName="count")
    assert editor.changed(edit) == {
        "main.leia": '\ufeffs := "😀"; count := 1\r\nprint("😀${count}")'
    }


def test_an_editor_may_count_bytes(tmp_path):
    editor = Editor("utf-8")
    try:
        editor.enter(tmp_path)
        editor.type("a.leia", AWKWARD)
        spans = [each["range"] for each in editor.diagnostics("a.leia")]
        assert [editor.spanned("a.leia", span) for span in spans] == ["one", "two", "three"]
    finally:
        editor.quit()


def test_an_importer_follows_buffers_and_the_disk(editor):
    editor.type("main.leia", 'require("extra")\nstring.shout("a")')
    assert codes(editor.diagnostics("main.leia")) == ["missing-module", "unknown-member"]
    editor.save("extra.leia", "return {}")
    editor.diagnostics("main.leia", lambda found: codes(found) == ["unknown-member"])
    editor.type("extra.leia", "string.shout = string.upper")
    editor.diagnostics("main.leia", lambda found: not found)
    editor.close("extra.leia")
    editor.diagnostics("main.leia", lambda found: codes(found) == ["unknown-member"])


def test_a_library_sees_what_its_importer_adds(editor):
    editor.save("main.leia", 'string.shout = string.upper\nrequire("extra")')
    editor.type("extra.leia", 'return {f: func() { return string.shout("a") }}')
    assert editor.diagnostics("extra.leia") == []


def test_a_document_that_is_no_file(editor):
    editor.type("untitled:Untitled-1", "ASK nothing -> r", language="lmai")
    assert codes(editor.diagnostics("untitled:Untitled-1")) == ["unknown-prompt"]


def test_files_that_cannot_be_read_are_passed_over(editor):
    (editor.folder / "latin.leia").write_bytes(b'x := "\xe9"')
    os.mkfifo(editor.folder / "pipe.leia")
    assert editor.ask("completion", 'l := require("latin")\np := require("pipe")\nl.‸') == []
    assert codes(editor.request("workspace/symbol", query="zzz")) == []


@pytest.mark.parametrize(
    ("name", "text", "wanted"),
    [
        ("a.leia", "a := 1\nb:=2\nc := 3\n", "a := 1\nb := 2\nc := 3\n"),
        ("a.leia", "\ufeffa:=1\r\n\r\n\r\nb:='😀'", "\ufeffa := 1\r\n\r\nb := '😀'\r\n"),
        ("a.leia", "a := 1\n\n\n", "a := 1\n"),
        ("a.leia", "a:=(", "a:=("),
        ("a.lmai", 'print   "a"\n', 'PRINT "a"\n'),
    ],
)
def test_formatting(editor, name, text, wanted):
    document, options = editor.type(name, text)["textDocument"], {
        "tabSize": 2,
        "insertSpaces": True,
    }
    edits = editor.request("textDocument/formatting", textDocument=document, options=options)
    assert editor.applied(name, edits or []) == wanted


def test_the_generated_python_is_that_of_the_buffer(editor):
    editor.save("main.leia", "print(1)")
    place = editor.type("main.leia", "print(2)")
    span = dict.fromkeys(["start", "end"], place.pop("position"))
    [action] = editor.request(
        "textDocument/codeAction", **place, range=span, context={"diagnostics": []}
    )
    command = {name: action["command"][name] for name in ("command", "arguments")}
    editor.request("workspace/executeCommand", **command)
    python = editor.request("workspace/executeCommand", **command | {"command": "leiac.python"})
    assert python == compile_source(SourceFile("main.leia", "print(2)")).python
    [shown] = [each["params"] for each in editor.asked if each["method"] == "window/showDocument"]
    assert Path(unquote(urlparse(shown["uri"]).path)).read_text() == python
    editor.type("main.leia", "\nprint(")
    with pytest.raises(Refused, match="line 2 does not compile"):
        editor.request("workspace/executeCommand", **command)
