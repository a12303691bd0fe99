"""Results as a table, and what is joined to them."""

import csv
import os
from pathlib import Path

import pytest

from model_server import MODEL


def table(path, delimiter=","):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


@pytest.mark.parametrize(("name", "delimiter"), [("out.csv", ","), ("out.tsv", "\t")])
def test_a_table_has_a_column_for_each_field_and_no_formula(batch, name, delimiter):
    batch.write(
        "s.lmai", 'SHAPE s = {"say": "", "n": 0, "tags": []}\nASK "{{text}}" -> r AS s\nRETURN r'
    )
    batch.write("rows.csv", '=id,text,model\n-5,"é,\n""b""",@x\n+1,,\n')
    batch.server.respond = lambda body: '{"say": " =1+1", "n": -2.5, "tags": ["a"]}'
    batch.output = Path(name)
    assert batch.run().exit_code == 1
    assert batch.output.read_bytes().startswith(b"\xef\xbb\xbfrow")
    good, bad = table(name, delimiter)
    assert good == {
        **{"row": "1", "'=id": "-5", "text": 'é,\n"b"', "input.model": "'@x"},
        **{"value.say": "' =1+1", "value.n": "-2.5", "value.tags": '["a"]'},
        **dict.fromkeys(["error", "error_kind", "approval_token", "output", "cost"], ""),
        **{"model": MODEL, "tokens": "15"},
    }
    assert (bad["'=id"], bad["error_kind"], bad["value.say"]) == ("'+1", "input", "")


def test_a_table_resumes_and_an_edited_one_is_left_alone(batch):
    expected, batch.output = batch.rows(4), Path("out.csv")
    batch.run("--token-budget", "30")
    assert [row["value"] for row in table("out.csv")] == expected[:2]
    batch.output.write_text("my own notes")
    assert "out.csv was edited" in batch.run().stderr
    assert batch.output.read_text() == "my own notes"
    batch.output.unlink()
    assert (batch.run().exit_code, len(batch.asked)) == (0, 4)
    assert [row["value"] for row in table("out.csv")] == expected


@pytest.mark.skipif(os.name != "posix", reason="modes are POSIX's")
@pytest.mark.parametrize("name", ["out.jsonl", "out.csv"])
def test_only_the_owner_reads_the_results_unless_the_owner_says_so(batch, name):
    batch.rows(3)
    batch.output = Path(name)
    batch.run()
    assert {path.stat().st_mode & 0o777 for path in Path().glob("out.*")} == {0o600}
    batch.output.chmod(0o640)
    batch.run()
    assert batch.output.stat().st_mode & 0o777 == 0o640


def test_each_result_carries_its_rows_fields_as_they_are_today(batch):
    batch.write("rows.csv", "id,Text,,n,n\nA1,a,x,1,2\n,,\nA3,b,,3,4\n")
    batch.run()
    assert [record["input"] for record in batch.records] == [
        {"id": "A1", "Text": "a", "column 3": "x", "n 4": "1", "n 5": "2"},
        {"id": "A3", "Text": "b", "n 4": "3", "n 5": "4"},
    ]
    batch.write("rows.jsonl", '{"text": "a", "id": 1}\n{"text": "b", "id": [3]}')
    assert (batch.run().exit_code, len(batch.asked)) == (0, 2)
    assert [record["input"]["id"] for record in batch.records] == [1, [3]]
