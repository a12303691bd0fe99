import pytest

CLEAN = 'id,text\n1,007\n2,"a, ""b""; c"\n3,"two\nlines"\n4, é \n'
TEXTS = ["007", 'a, "b"; c', "two\nlines", " é "]
SEMICOLONS = 'id;text\n1;007\n2;"a, ""b""; c"\n3;"two\nlines"\n4; é \n'


@pytest.fixture
def read(batch):
    def read(name, content):
        batch.write("echo.lmai", 'RETURN "{{text}}"')
        batch.write(name, content)
        return batch.run()

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.rstrip("\n"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        SEMICOLONS,
        "sep=;\n" + SEMICOLONS,
        "Tickets, 2026;\n;\n" + SEMICOLONS + ";\n\n",
        '"Exported, today",\n\n' + CLEAN.replace("\n2,", "\n,\n\nid,text\n2,"),
        "text\n" + CLEAN,
        CLEAN.replace("id,text", "ID, Text ,").replace("4, é ", '4," é "'),
        'text\n007\n"a, ""b""; c"\n"two\nlines"\n é \n',
        'id\ttext\n1\t007\n2\t"a, ""b""; c"\n3\t"two\nlines"\n4\t é \n',
    ],
)
def test_a_csv_file_reads_the_same_however_it_was_saved(batch, read, content):
    assert read("rows.csv", content).exit_code == 0
    assert [(record["row"], record["value"]) for record in batch.records] == [*enumerate(TEXTS, 1)]


def test_a_single_column_is_never_split(batch, read):
    read("rows.csv", "text\na, b\nc; d\n")
    assert batch.values == ["a, b", "c; d"]


def test_jsonl_keeps_its_types_and_skips_blank_lines(batch, read):
    read("rows.jsonl", '\ufeff{"text": {"a": [1]}}\r\n\r\n{"id": 2, "text": "\u2028"}')
    assert batch.values == ['{"a":[1]}', "\u2028"]
    assert len(batch.output.read_text(encoding="utf-8").splitlines()) == 2


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("rows.csv", "Title\nid,txet\n1,a\n", "no column `text`. Line 2 has `id`, `txet`"),
        ("rows.csv", "text,text\na,b\n", "rows.csv:1: two columns are named `text`"),
        ("rows.csv", 'id,text\n1,a\n2,"open\n3,c\n', "rows.csv:3: cannot read this row"),
        ("rows.csv", "id,text\n1,é\n".encode("cp1252"), "rows.csv:2: this file is not UTF-8"),
        ("rows.csv", "id,text\n1,a\n".encode("utf-16"), "rows.csv:1: this file is not UTF-8"),
        ("rows.csv", "id,text\n", "has no rows"),
        ("rows.jsonl", "", "has no rows"),
        ("rows.jsonl", '{"txet": 1}\n', "no row of rows.jsonl has `text`"),
        ("rows.jsonl", '[{"text": 1}]\n', "rows.jsonl:1: not one JSON object"),
        ("rows.xlsx", "PK", "save the inputs as"),
    ],
)
def test_a_fault_of_the_whole_file_stops_the_job_before_it_starts(
    batch, read, name, content, words
):
    done = read(name, content)
    assert (done.exit_code, batch.output.exists()) == (1, False)
    assert words in done.stderr


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("rows.csv", "id,text\n1,a\n2,b,c\n3,d\n", "rows.csv:3: 3 cells under a header of 2"),
        ("rows.csv", "id,text\n1,a\n2\n3,d\n", "rows.csv:3: this row has nothing in `text`"),
        ("rows.csv", "id,text\n1,a\nTotal,\n3,d\n", "rows.csv:3: this row has nothing in `text`"),
        ("rows.jsonl", '{"text":"a"}\n{}\n{"text":"d"}', "missing input `text`"),
        ("rows.jsonl", '{"text":"a"}\n{"text":\n{"text":"d"}', "rows.jsonl:2: not one JSON"),
        ("rows.jsonl", '{"text":"a"}\n{"text":' + "[" * 99_999 + '\n{"text":"d"}', "nested"),
    ],
    ids=["long", "short", "total", "absent", "broken", "deep"],
)
def test_a_faulty_row_fails_alone(batch, read, name, content, words):
    assert read(name, content).exit_code == 1
    assert batch.values == ["a", None, "d"]
    assert words in batch.records[1]["error"]["message"]


def test_a_column_that_a_set_hides_is_refused(batch):
    batch.write("fixed.lmai", 'SET tone = dry\nRETURN "{{tone}} {{text}}"')
    batch.write("rows.csv", "text,tone\na,warm\n")
    assert "`tone`, which the script's own SET hides" in batch.run().stderr


def test_a_cell_is_read_as_its_parameters_type(batch):
    batch.write(
        "typed.leia",
        """a := agent {
            name: "a"
            params: {id: "string", n: "int", ok: "bool?", tags: llm.optional(["int"]), day: "date?"}
            user: json.encode({id: id, n: n, ok: ok, tags: tags, day: day})
            output: shape { class: "decimal" }
        }""",
    )
    batch.write("rows.csv", 'id,n,ok,tags\n007,2,TRUE,"[1, 2]"\n12,3.0,,\nx,many,,\ny,,,\n')
    batch.server.respond = lambda body: '{"class": "1.50"}'
    batch.run("--agent", "a", "--concurrency", "1")
    assert batch.asked == ['{"id":"007","n":2,"ok":true,"tags":[1,2]}', '{"id":"12","n":3}']
    assert batch.values == [{"class": "1.50"}, {"class": "1.50"}, None, None]
    assert [record["error"]["line"] for record in batch.records[2:]] == [4, 5]
    faults = [record["error"]["message"] for record in batch.records[2:]]
    assert 'field "n" has type string' in faults[0] and "nothing in `n`" in faults[1]


@pytest.mark.parametrize("empty", ["null", '""', '" "'])
def test_a_jsonl_row_with_no_input_is_not_run(batch, read, empty):
    read("rows.jsonl", f'{{"text": 0}}\n{{"text": {empty}}}')
    assert batch.values == ["0", None]
    assert batch.records[1]["error"]["message"] == "rows.jsonl:2: this row has nothing in `text`"


@pytest.mark.parametrize(
    "texts", [['"my screen is 5', "second", 'it is 12"', "last"], ['"Refund" please', "ok"]]
)
def test_a_tsv_file_may_have_no_quoting(batch, read, texts):
    done = read("rows.tsv", "id\ttext\n" + "".join(f"1\t{text}\n" for text in texts))
    assert (done.exit_code, batch.values) == (0, texts)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("rows.jsonl", '{"a": "", "b": 1}\n{"a": "x", "b": null}\n{"a": "x", "b": 3}'),
        ("rows.csv", "a,b\n ,1\nx\nx,3\n"),
    ],
)
def test_a_row_that_lacks_one_required_input_is_not_run(batch, name, content):
    batch.write("two.lmai", 'RETURN "{{a}}{{b}}"')
    batch.write(name, content)
    said = batch.run().stderr
    assert "nothing in `a`" in said and "nothing in `b`" in said
    assert batch.values == [None, None, "x3"]


def test_quotes_that_may_have_merged_rows_are_named(batch, read):
    done = read("rows.csv", 'id,text\n1,"it is 5\n2,second\n3,it is 12"\n')
    assert "rows.csv:2: a quoted cell spans lines that look like rows" in done.stderr


def test_a_row_of_totals_is_not_run(batch, read):
    read("rows.csv", "text,amount\ntotal,10\nSubtotal,10\nb,20\nTOTAL:,$30.00\n")
    assert batch.values == ["total", None, "b", None]
    assert "rows.csv:5: this looks like a row of totals" in batch.records[3]["error"]["message"]


@pytest.mark.parametrize(
    ("kind", "content", "value"),
    [
        ("number", "id,n\na,1.200\n", 1.2),
        ("string", "id;n\na;1.200\n", "1.200"),
        ("number", "id;n\na;1.2000\n", 1.2),
        ("number", "id;n\na;1.200\n", None),
        ("decimal", "id\tn\na\t1.200\nb\t10,5\n", None),
        ("int", "id,n\na,1.000\n", None),
    ],
)
def test_a_point_that_may_mark_thousands_is_not_guessed(batch, kind, content, value):
    flow = "flow: func(n) { return n, nil }"
    batch.write("a.leia", f'a := agent {{ name: "a", params: {{n: "{kind}"}}, {flow} }}')
    batch.write("rows.csv", content)
    done = batch.run("--agent", "a")
    assert batch.values[0] == value
    assert ("can be read in two ways" in done.stderr) == (value is None)


def test_a_short_row_is_named(batch, read):
    assert "rows.csv:3: this row has fewer cells" in read("rows.csv", "text,id\na,1\n```\n").stderr
