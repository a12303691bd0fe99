"""A project's sources: what is offered, required, replayed and saved, and what stays private."""

import json
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from leia_runtime import Host
from leiac.cli import main
from leiac.project.programs import load
from leiac.serve import create_app, listening
from model_server import ModelServer, call, raw

MAIN = 'words := require("lib.words")\nprint(words.hello)\n'
FILES = {
    "pyproject.toml": '[tool.leiac]\nsources = ["prompts"]\nexclude = ["*/lib", "*/draft*"]\n',
    "prompts/main.leia": MAIN,
    "prompts/lib/words.leia": 'return {hello: "hello"}\n',
    "prompts/draft.leia": 'return "private"\n',
    "private.leia": 'return "private"\n',
    "settings.txt": 'return "private"\n',
}


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "shop"
    for path, text in FILES.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return folder


def offered(server):
    return {each["path"]: each for each in server.get("api/lmx/project").json()["project"]["files"]}


def problems(server, source, **fields):
    body = {"mode": "leia", "source": source, **fields}
    found = server.post("api/lmx/compile", json=body).json()["diagnostics"]
    return [(each["line"], each["code"], each["message"]) for each in found]


def test_only_sources_and_what_they_require_are_in_reach(serve, project, tmp_path):
    (tmp_path / "outside.leia").write_text('return "private"\n')
    (project / "prompts/out.leia").symlink_to(tmp_path / "outside.leia")
    (project / "prompts/text.leia").symlink_to(project / "settings.txt")
    server, at = serve(project=project), {"path": "prompts/main.leia"}
    files = offered(server)
    assert list(files) == ["prompts/lib/words.leia", "prompts/main.leia"]
    assert files["prompts/main.leia"]["requires"] == ["prompts/lib/words.leia"]

    names = ["draft", "out", "text", "../private", "../../outside"]
    source = MAIN + "for _, name := range arg { print(pcall(require, name)) }"
    edits = {"prompts/lib/words.leia": 'return {hello: "edited"}', "private.leia": "return 1"}
    lines = server.result("leia", source, names, edits=edits, **at)["output"].splitlines()
    assert lines == ["edited", *(f"false\tmodule '{name}' not found" for name in names)]
    assert "module loading disabled" in server.error(422, "leia", MAIN)["message"]
    for path in "private.leia", "../outside.leia", "prompts/out.leia":
        server.error(404, "leia", MAIN, path=path)
    for wrong in {"path": "pyproject.toml"}, {"path": 1}, {"edits": {"a": 1}}, {"base": 1}:
        server.error(400, "leia", MAIN, **wrong)
    assert server.get("api/lmx/project", headers={"origin": "http://a.test"}).status_code == 403
    assert serve(project=project, token="t" * 16).get("api/lmx/project").status_code == 401


def test_a_source_is_withheld_once_it_holds_a_key(serve, project):
    server, at = serve(project=project), {"path": "prompts/main.leia"}
    assert "prompts/lib/words.leia" in offered(server)
    key = "Zx81hQpL02mmTr77aaBcD9eFgH3kk"
    (project / "prompts/lib/words.leia").write_text(f'return {{hello: "sk-{key}"}}')
    assert "not found" in server.error(422, "leia", MAIN, **at)["message"]
    assert list(offered(server)) == ["prompts/main.leia"]


def test_problems_cover_required_files_and_what_the_sandbox_refuses(serve, project):
    server, at = serve(project=project), {"path": "prompts/main.leia"}
    assert problems(server, MAIN, **at) == []
    assert [code for _, code, _ in problems(server, 'require("draft")', **at)] == ["missing-module"]
    edits = {"prompts/lib/words.leia": 'return {hello: os.getenv("A")}'}
    [(_, _, message)] = problems(server, MAIN, edits=edits, **at)
    assert message.endswith("cannot use `os.getenv`, as prompts/lib/words.leia does")

    refused = [
        'print(fs.readfile("a"))',
        "print(sh`date`)",
        'print(llm.mcp({command: ["server"]}))',
        'print(llm.file_store("pauses"), nil)',
        'print(llm.file("a.png"))',
        'print(tool { name: "t", description: "T.", extern: true })',
        'model { m: {protocol: "openai", provider_model: "m"} }',
        'print(require("other"))',
    ]
    allowed = 'func f(os) { return os.getenv }\nevaluate "e" { assert(os.getenv("A")) }'
    found = problems(server, "\n".join([*refused, allowed]))
    assert [line for line, code, _ in found if code == "sandbox"] == [*range(1, len(refused) + 1)]
    assert [line for line, code, _ in found if code == "skipped"] == [len(refused) + 2]


def test_a_recording_replays_its_effects_and_none_of_them_happens(serve, project, model_server):
    file, mark = project / "prompts/main.leia", project / "mark"
    stdio = json.dumps([sys.executable, str(Path(__file__).parents[1] / "mcp_server.py"), "new"])
    with ModelServer(raw("a page")) as site:
        source = f"""{MAIN}
            model {{ default: {{protocol: "openai", base_url: os.getenv("LEIA_LLM_BASE_URL"),
                               provider_model: "m"}} }}
            page := net.get("{site.url}")
            process.run(["touch", "{mark}"])
            helper := agent {{ name: "helper", tools: [llm.mcp({{command: {stdio}}})] }}
            result, err := helper("${{page.body}} ${{time.now().unix}} ${{uuid.v4()}}")
            return result.text
        """
        file.write_text(source)
        model_server.script(call("add", a=1, b=2), "Three.")
        with Host(record=file.with_suffix(".records.json")):
            assert load(file).run() == "Three."
        mark.unlink()
        server, at = serve(project=project), {"path": "prompts/main.leia", "replay": True}
        result = server.result("leia", source, **at)
    assert (result["value"], result["output"], result["usage"]["calls"]) == ("Three.", "hello\n", 2)
    assert (len(site.requests), len(model_server.requests), mark.exists()) == (1, 2, False)

    server.error(400, "leia", f"{source} ", **at)
    server.error(400, "leia", source, edits={"prompts/lib/words.leia": "return {}"}, **at)
    file.write_text(source := source.replace("${page.body}", "other"))
    error = server.error(422, "leia", source, **at)
    assert error["kind"] == "replay" and "leiac run prompts/main.leia --record" in error["message"]


def test_a_recording_answers_for_an_extern_tool(serve, project, model_server):
    source = """
        stock := tool { name: "stock", params: {item: "string"}, extern: true }
        clerk := agent { name: "clerk", params: ["question"], tools: [stock] }
        print(clerk("Any tea?").text)
    """
    file = project / "prompts/clerk.leia"
    file.write_text(source)
    model_server.script(call("stock", item="tea"), "Four tins.")
    with Host(record=file.with_suffix(".records.json")):
        load(file).namespace()["clerk"].bind(stock=lambda item: 4).invoke("Any tea?")
    result = serve(project=project).result("leia", source, path="prompts/clerk.leia", replay=True)
    assert result["output"] == "Four tins.\n"


@pytest.mark.parametrize(("mode", "source"), [("lmai", "PRINT"), ("leia", "print()")])
@pytest.mark.parametrize(("recording", "words"), [("[{}]", "unconsumed"), ("[", "not valid JSON")])
def test_a_recording_that_does_not_fit_is_named(serve, project, mode, source, recording, words):
    (project / f"prompts/one.{mode}").write_text(source)
    (project / "prompts/one.records.json").write_text(recording)
    error = serve(project=project).error(422, mode, source, path=f"prompts/one.{mode}", replay=True)
    assert error["kind"] == "replay" and words in error["message"]


def test_an_error_in_a_required_file_has_the_line_of_the_submitted_one(serve, project):
    edits = {"prompts/lib/words.leia": '\n\n\nerror("no words")'}
    error = serve(project=project).error(422, "leia", MAIN, path="prompts/main.leia", edits=edits)
    assert error["line"] == 1 and "prompts/lib/words.leia:4" in error["stack"]


def test_saving_needs_leave_and_never_replaces_an_unseen_text(serve, project):
    file = project / "prompts/main.leia"
    file.write_bytes(MAIN.replace("\n", "\r\n").encode())
    file.chmod(0o600)

    def save(server, path="prompts/main.leia", base=MAIN):
        body = {"mode": "leia", "source": "print(1)\n", "path": path, "base": base}
        return server.post("api/lmx/save", json=body).status_code

    server = serve(project=project, allow_save=True)
    refusals = save(serve(project=project)), save(server, base="old"), save(server, base=None)
    assert refusals == (403, 409, 400) and file.read_text() == MAIN
    assert save(server, "prompts/new.leia", "") == save(server, "private.leia") == 404
    assert save(server) == 200
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (b"print(1)\r\n", 0o600)


@pytest.mark.parametrize(
    ("flags", "is_offered"),
    [
        ([], True),
        (["--no-project"], False),
        (["--allow-host", "app.test"], False),
        (["--allow-host", "app.test", "--project"], True),
    ],
)
def test_the_command_offers_its_project_to_other_machines_only_if_told(
    project, monkeypatch, flags, is_offered
):
    given = {}
    monkeypatch.chdir(project / "prompts")
    monkeypatch.setattr(
        "leiac.serve.app.create_app", lambda **o: given.update(o) or create_app(**o)
    )
    monkeypatch.setattr(listening.Server, "run", lambda _, sockets: sockets[0].close())
    done = CliRunner().invoke(main, ["serve", "--port", "0", "--token", "t" * 16, *flags])
    assert (done.exit_code, given["project"] is not None) == (0, is_offered)
