"""`leiac fmt`."""

import os
from pathlib import Path

import pytest
from click.testing import CliRunner

from leiac.cli import main
from projects import contents, leiac, write

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def piped(data, *words):
    return CliRunner().invoke(main, ["fmt", "-", *words], input=data, catch_exceptions=False)


def test_it_formats_the_project_and_names_what_changed():
    settings = b'[tool.leiac]\nsources = ["p"]\nexclude = ["p/old"]\n'
    files = {"pyproject.toml": settings, "p/old/x.leia": b"f( )", "other.leia": b"f( )"}
    write(files | {"p/a.leia": "f( )", "p/b.lmai": "print", "p/c.leia": "f()\n"})
    untouched = os.stat("p/c.leia")
    before = contents()
    assert (
        leiac("fmt", "--check", status=1).stdout == "would format p/a.leia\nwould format p/b.lmai\n"
    )
    assert contents() == before
    assert leiac("fmt").stdout == "formatted p/a.leia\nformatted p/b.lmai\n"
    assert contents() == before | {"p/a.leia": b"f()\n", "p/b.lmai": b"PRINT\n"}
    assert os.stat("p/c.leia").st_ino == untouched.st_ino
    assert leiac("fmt", "--check").output == ""


def test_a_bad_file_is_reported_and_left_while_the_others_are_formatted():
    bad = {"a.leia": b"x  :=  (", "b.lmai": b"print\nNOPE", "c.leia": b"x  := '\xff'"}
    write(bad | {"z.leia": "f( )"})
    os.symlink("gone", "d.leia")
    errors = leiac("fmt", ".", status=1).stderr
    for expected in "a.leia:1:8: error", "b.lmai:2:1: error", "not-utf-8", "d.leia: No such":
        assert expected in errors
    assert contents() == bad | {"z.leia": b"f()\n"}


@pytest.mark.parametrize("mode", [0o600, 0o777, 0o444])
def test_the_mode_and_a_link_stay(mode):
    write({"real/a.leia": "f( )"})
    os.chmod("real/a.leia", mode)
    os.symlink("real/a.leia", "link.leia")
    leiac("fmt", "link.leia")
    assert os.readlink("link.leia") == "real/a.leia"
    assert contents("real") == {"a.leia": b"f()\n"}
    assert os.stat("real/a.leia").st_mode & 0o777 == mode


def test_a_failed_write_leaves_the_file(monkeypatch):
    def fail(descriptor):
        raise OSError(28, "No space left on device")

    write({"a.leia": "f( )"})
    monkeypatch.setattr(os, "fsync", fail)
    assert "a.leia: No space" in leiac("fmt", "a.leia", status=1).stderr
    assert contents() == {"a.leia": b"f( )"}


@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
def test_a_byte_order_mark_and_the_first_line_end_stay(mark, end):
    write({"a.leia": mark + b"x:=`a" + end + b"b\r\nc\nd\re`\nprint(#x)"})
    assert leiac("run", "a.leia").stdout == "9\n"
    leiac("fmt", "a.leia")
    expected = b"x := `a\nb\nc\nd\ne`\nprint(#x)\n".replace(b"\n", end)
    assert Path("a.leia").read_bytes() == mark + expected
    assert leiac("run", "a.leia").stdout == "9\n"
    leiac("fmt", "--check", "a.leia")


def test_standard_input():
    assert piped("f( 'é' )").stdout == "f('é')\n"
    assert piped("print", "--stdin-filename", "a.lmai").stdout == "PRINT\n"
    assert piped("f()\n", "--check").exit_code == 0
    changed = piped("f( )", "--check")
    assert (changed.exit_code, changed.stdout) == (1, "would format <stdin>\n")
    broken = piped("f(")
    assert (broken.exit_code, broken.stdout) == (1, "") and "<stdin>:1:2" in broken.stderr


def test_wrong_paths():
    write({"notes.txt": "f( )"})
    assert "Name a source" in leiac("fmt", status=2).stderr
    assert "cannot be combined" in leiac("fmt", "-", ".", status=2).stderr
    assert "is not a source" in leiac("fmt", "notes.txt", status=1).stderr
    assert "there is no .leia" in leiac("fmt", ".", status=1).stderr
