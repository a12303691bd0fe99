import io
import os
import resource
import sys

import pytest

from leia_runtime import fs, path
from leia_runtime.application.host import Host


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ["a.txt", "src/b.txt", "src/deep/c.txt", "src/deep/.d.md"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(b"one\r\n2\n\xff")
    return tmp_path


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ('fs.readfile("a.txt") == "one\\r\\n2\\n\\xff"', "true"),
        ('fs.readfile("none")', "nil\topen none: no such file or directory"),
        ('fs.writefile("none/a", "")', "nil\topen none/a: no such file or directory"),
        ('fs.writefile("src", "")', "nil\topen src: is a directory"),
        ('fs.mkdir("src")', "nil\tmkdir src: file exists"),
        ('fs.remove("src")', "nil\tremove src: directory not empty"),
        ('fs.rename("none", "b")', "nil\trename none b: no such file or directory"),
        ('fs.removeAll("src/..")', "nil\tremove src/..: invalid argument"),
        ('fs.removeAll("src/"), fs.removeAll("src"), fs.exists("src")', "true\ttrue\tfalse"),
        ('fs.mkdirAll("x/y"), fs.isdir("x/y"), fs.isfile("x/y")', "true\ttrue\tfalse"),
        (
            'fs.copy("a.txt", "a.txt"), fs.appendfile("a.txt", "!"), fs.stat("a.txt").size',
            "true\ttrue\t9",
        ),
        ('fs.readdir("src")[2].name, fs.readdir("src")[2].isdir', "deep\ttrue"),
        ('fs.chdir("src"), path.base(fs.cwd())', "true\tsrc"),
        ('fs.tempfile("src", "t-"):sub(1, 6)', "src/t-"),
        ('string.join(fs.glob("**/*.txt\\n!src/deep/**\\na.*"), " ")', "a.txt src/b.txt"),
        ("glob`*/*/*.md`[1], #glob`none/*`", "src/deep/.d.md\t0"),
        ('fs.glob("[")', "nil\tsyntax error in pattern"),
        ('path.join("a", "", "/b/"), path.join(), path.clean("//a/../..")', "a/b\t\t/"),
        ('path.dir("a/b/"), path.base("/"), path.ext("a.b/c"), path.ext(".env")', "a/b\t/\t\t.env"),
        (
            'path.rel("a/b", "a/c/d"), path.rel(".", "../x"), (path.rel("/a", "b"))',
            "../c/d\t../x\tnil",
        ),
        ('io.open("a.txt"):read("l", "*n", 5, "l", "a") == "one"', "true"),
        ('io.open("a.txt", "x")', "nil\tinvalid mode: x"),
        ('io.open("a.txt"):write("x")', "nil\twrite a.txt: bad file descriptor"),
    ],
)
def test_files(leia, expression, expected):
    assert leia(f"print({expression})") == expected + "\n"


@pytest.mark.parametrize(
    ("pattern", "name", "expected"),
    [
        ("*.txt", ".a.txt", True),
        ("*", "a/b", False),
        ("a?[b-d][^x]", "aécy", True),
        ("\\*[\\]]", "*]", True),
        ("*a" * 30 + "b", "a" * 60, False),
        ("[]", "a", (False, "syntax error in pattern")),
        ("[a-]", "a", (False, "syntax error in pattern")),
    ],
)
def test_path_match(pattern, name, expected):
    assert path.match(pattern, name) == expected


def test_a_file_reads_writes_and_seeks(leia):
    assert leia("""
        f := io.open("new", "w+b")
        f:write("ab\\n", 12, "\\n"):write("end")
        print(fs.stat("new").size, f:seek("set", 1), f:read("l", "n", 2, "a", "l"))
        print(f:close(), io.type(f), f:read())
        for line := range io.lines("new") { io.write(line, ";") }
        io.output("copy"); io.write("kept"); print(fs.readfile("copy"))
    """) == "9\t1\tb\t12\ten\td\tnil\ntrue\tclosed file\tnil\tfile is closed\nab;12;end;kept\n"


def test_standard_input(leia, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"a\r\n\nb")))
    assert leia("print(io.read()); for line := range io.lines() { print(#line) }") == "a\n0\n1\n"


def test_a_failed_write_keeps_the_old_content(folder):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, limits[1]))
    try:
        outcome = fs.writefile("a.txt", "x" * (2 << 20))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert outcome == (None, "open a.txt: file too large")
    assert (folder / "a.txt").read_bytes() == b"one\r\n2\n\xff"
    assert sorted(os.listdir()) == ["a.txt", "src"]


def test_writing_keeps_permissions_and_links(folder):
    os.chmod("a.txt", 0o600)
    os.symlink("a.txt", "soft")
    os.link("src/b.txt", "hard")
    assert fs.writefile("soft", "new") and fs.writefile("hard", "new") and fs.copy("a.txt", "copy")
    assert (folder / "a.txt").read_text() == (folder / "src/b.txt").read_text() == "new"
    assert os.path.islink("soft")
    assert fs.stat("a.txt").mode == fs.stat("copy").mode == "0600"


def test_a_file_root_holds_against_links(leia):
    os.symlink("..", "src/up")
    source = """
        print(fs.exists("b.txt"), fs.exists("../a.txt"), #fs.glob("*/a.txt"), fs.glob("*.txt")[1])
        print(fs.readfile("up/a.txt"))
        print(fs.copy("b.txt", "../stolen"))
    """
    refusal = "nil\tfilesystem access denied: path escapes root\n"
    with Host(root="src"):
        assert leia(source) == "true\tfalse\t0\tb.txt\n" + refusal * 2
