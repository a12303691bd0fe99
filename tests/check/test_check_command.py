import json
import os

import pytest

from projects import leiac, write

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def findings(*paths, status):
    found = json.loads(leiac("check", *paths, "--format", "json", status=status).stdout)
    return [(each["path"].replace(os.sep, "/"), each["code"]) for each in found]


def test_text():
    write({"a.leia": "\ufeffx := 1\r\nllm.trun({})"})
    assert leiac("check", "a.leia", status=1).stdout == (
        "a.leia:2:5: error[unknown-member]: `llm` has no member `trun`\n"
        "    2 | llm.trun({})\n"
        "      |     ^^^^\n"
        "  hint: did you mean `turn`?\n\n"
        "1 error and 0 warnings in 1 file\n"
    )


def test_json():
    write({"a.leia": "xs = 1", "b.leia": ""})
    [found] = json.loads(leiac("check", ".", "--format", "json").stdout)
    assert found.pop("message") and found.pop("hint")
    place = {"path": "a.leia", "line": 1, "column": 1, "end_line": 1, "end_column": 3}
    assert found == {**place, "severity": "warning", "code": "implicit-declaration"}
    assert findings("b.leia", status=0) == []


def test_names_in_a_source_stay_text():
    write({"a,b%.leia": r'turn {["x\n::error::50%\x1b[2J"]: 1}'})
    assert leiac("check", ".", "--format", "github").stdout.splitlines()[:-1] == [
        "::warning file=a%2Cb%25.leia,line=1,endLine=1,col=8,endColumn=32,title=unknown-field::"
        r"a turn has no field `x\n::error::50%25\x1b[2J`%0Ait has no effect"
    ]
    assert "\n::" not in leiac("check", ".").stdout


def test_only_strict_fails_on_a_warning():
    write({"a.leia": "x = 1"})
    leiac("check", "a.leia")
    leiac("check", "a.leia", "--strict", status=1)


def test_the_projects_sources_are_the_default():
    leiac("check", status=2)
    write({"pyproject.toml": '[tool.leiac]\nsources = ["p"]\nexclude = ["p/old"]', "p/x.txt": ""})
    assert "no .leia or .lmai file" in leiac("check", status=1).output
    write({"p/a.leia": "", "p/b.lmai": "PRINT", "p/old/c.leia": "(", "d.leia": "("})
    assert leiac("check").stdout == "no problems in 2 files\n"


def test_a_file_that_cannot_be_read_does_not_stop_the_others():
    write({"a.leia": b"\xff", "c.leia": "f()"})
    os.symlink("gone", "b.leia")
    codes = [code for _, code in findings(".", status=1)]
    assert codes == ["not-utf-8", "unreadable", "undefined-name"]


def test_required_files_are_checked_from_the_main_scripts_root():
    write({"main.leia": 'import "lib.a"', "lib/a.leia": 'require("lib.b")'})
    write({"lib/b.leia": 'require("lib.a")\nimport "lib.gone"'})
    for path in ("main.leia", "."):
        assert findings(path, status=1) == [("lib/b.leia", "missing-module")]


def test_a_library_alone_may_require_from_a_folder_above():
    write({"lib/a.leia": 'import "lib.b"\nreturn {}', "lib/b.leia": ""})
    assert findings("lib/a.leia", status=0) == []


def test_a_module_that_the_program_supplies_needs_no_file():
    write({"a.leia": 'package.loaded["x"] = {}\nimport "x"\npcall(require, "y")\nimport "db"'})
    assert findings(".", status=1) == [("a.leia", "unsupported-module")]
    write({"db.leia": ""})
    assert findings(".", status=0) == []


def test_what_one_file_adds_counts_in_another():
    write({"more.leia": 'string.shout = print\ndialect.register("up", print)'})
    write({"main.leia": 'import "more"\nstring.shout(up`a`)\nstring.whisper()'})
    assert findings("main.leia", status=1) == [("main.leia", "unknown-member")]
