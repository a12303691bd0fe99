"""A job's results all come from the same models and files."""

from pathlib import Path

import pytest

from model_server import MODEL, failure

AT_THE_TOP = """
text := fs.readfile("prompt.txt")
a := agent { name: "a", params: ["text"], instructions: text }
"""
IN_EACH_ROW = """
a := agent { name: "a", params: ["text"], config: func(text) {
    return {system: fs.readfile("prompt.txt"), user: text, model: os.getenv("JUDGE_MODEL")}
} }
"""
BY_AN_ALIAS = """
model { default: os.getenv("WHO") || "small" }
a := agent { name: "a", params: ["text"] }
"""
BY_A_COMPUTED_NAME = """
name := string.lower("PROMPT")
a := agent { name: "a", params: ["text"], config: func(text) {
    return {system: require(name).text, user: text}
} }
"""


def half_done(batch, source):
    Path("prompt.txt").write_text("Be brief.")
    Path("prompt.leia").write_text('return {text: "Be brief."}')
    flags = ["--agent", "a"] if source else []
    if source:
        batch.write("a.leia", source)
    batch.rows(4)
    batch.run(*flags, "--token-budget", "30")
    assert len(batch.records) == 2
    return flags


@pytest.mark.parametrize(
    ("source", "name", "words"),
    [
        ("", "LEIA_LLM_MODEL", f"the model changed from {MODEL} to other"),
        (AT_THE_TOP, "LEIA_LLM_MODEL", f"LEIA_LLM_MODEL changed from {MODEL} to other"),
        (IN_EACH_ROW, "JUDGE_MODEL", "JUDGE_MODEL changed from none to other"),
        (BY_AN_ALIAS, "WHO", "from default=small to default=other"),
        (AT_THE_TOP, "prompt.txt", "prompt.txt changed"),
        (IN_EACH_ROW, "prompt.txt", "prompt.txt changed"),
        (BY_A_COMPUTED_NAME, "prompt.leia", "prompt.leia changed"),
    ],
    ids=["lmai", "agent", "variable", "alias", "top", "row", "required"],
)
def test_a_resume_under_another_model_or_file_is_refused(batch, monkeypatch, source, name, words):
    flags = half_done(batch, source)
    before = batch.output.read_bytes()
    if "." in name:
        Path(name).write_text('return {text: "Be long."}')
    else:
        monkeypatch.setenv(name, "other")
    done = batch.run(*flags)
    assert (done.exit_code, len(batch.asked), batch.output.read_bytes()) == (1, 2, before)
    assert words in done.stderr and "--accept-changes" in done.stderr
    assert batch.run(*flags, "--accept-changes").exit_code == 0
    assert (batch.run(*flags).exit_code, len(batch.asked)) == (0, 4)


def test_a_new_key_is_no_change_and_is_not_stored(batch, monkeypatch):
    monkeypatch.setenv("MY_KEY", "first-secret")
    flags = half_done(batch, 'key := os.getenv("MY_KEY")' + AT_THE_TOP)
    monkeypatch.setenv("MY_KEY", "second-secret")
    monkeypatch.setenv("LEIA_LLM_API_KEY", "third-secret")
    assert batch.run(*flags).exit_code == 0
    assert "secret" not in Path("out.jsonl.job").read_text()


def test_a_document_that_was_added_is_a_change(batch):
    flags = half_done(batch, 'for _, p := range fs.glob("*.txt") { fs.readfile(p) }' + AT_THE_TOP)
    Path("more.txt").write_text("More.")
    assert "more.txt was added" in batch.run(*flags).stderr


def test_a_model_that_never_answered_may_be_replaced(batch, monkeypatch):
    expected = batch.rows(1)
    batch.server.script(failure(400, "no such model"))
    batch.run()
    monkeypatch.setenv("LEIA_LLM_MODEL", "other")
    assert (batch.run("--retry-failed").exit_code, batch.values) == (0, expected)


def test_a_prompt_file_that_changes_under_a_job_stops_it(batch):
    flags = half_done(batch, IN_EACH_ROW)
    batch.server.respond = lambda body: str(Path("prompt.txt").write_text("Be much longer."))
    assert "between two rows, prompt.txt changed" in batch.run(*flags, "--concurrency", "1").stderr
    assert len(batch.records) == 3


def test_a_file_that_the_program_writes_is_no_change(batch):
    Path("seen.txt").write_text("")
    source = """
        seen := fs.readfile("seen.txt")
        a := agent { name: "a", params: ["text"], config: func(text) {
            fs.appendfile("seen.txt", text)
            return {user: seen .. "."}
        } }
    """
    flags = half_done(batch, source)
    assert batch.run(*flags, "--concurrency", "1").exit_code == 0
    assert batch.asked == [".", "r1.", "r1r2.", "r1r2r3."]
