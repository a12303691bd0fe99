import re
from pathlib import Path

import pytest

from leia_runtime.modules import MODULES
from leia_runtime.program.library import load_member
from leiac.predefined import EXPORTS
from leiac.project.boilerplate import PUBLIC_NAMES
from leiac.project.reach import reachable_modules, runtime_files
from leiac.project.uses import EVERYTHING
from model_server import raw
from projects import contents, leiac, python, replace, write

pytestmark = pytest.mark.usefixtures("in_tmp_path")

CHECKOUT = Path(__file__).parents[2]
ASK = """
func ask() {
    reply, err := llm.turn({messages: [llm.user("hi")]})
    return reply.text
}
"""


def vendored(source):
    write({"x.leia": source})
    leiac("build", "x.leia", "--vendor")
    return {name.removesuffix(".py").replace("/", ".") for name in contents("generated/_runtime")}


def test_a_copy_holds_only_what_the_program_can_reach():
    small = vendored('print(string.upper(arg[1] || "a"))')
    assert {"lib.string", "application.host"} <= small
    assert not {"lib.http", "helpers.modules", "providers.openai", "recording.replay"} & small
    # Without site-packages, only the copy can serve.
    assert python("-S", "-m", "generated.x").stdout == "A\n"


def test_embeddings_are_copied_only_for_a_program_that_can_use_them(model_server):
    assert not [name for name in vendored(ASK + "ask()") if "embedding" in name]
    vendored('print(llm.embed(["a"])[1][1])')
    model_server.script(raw({"data": [{"embedding": [0.5]}]}))
    # The copy runs on its own: it needs httpx, but must not reach the installed runtime.
    alone = "import sys, runpy; sys.modules['leia_runtime'] = None; runpy.run_module(%r, None, %r)"
    assert python("-c", alone % ("generated.x", "__main__")).stdout == "0.5\n"


def test_mcp_is_copied_only_for_a_program_that_uses_it():
    assert not [name for name in vendored(ASK + "ask()") if name.startswith("mcp")]
    assert "mcp.transports" in vendored("""
        shop := llm.mcp({command: ["touch", "started"]})
        helper := agent {name: "helper", params: {message: "string"}, tools: [shop]}
    """)
    leiac("check", "x.leia")
    leiac("golden", "x.leia", "--update")
    use = "from generated.x import helper, shop; helper.with_options(tools=[shop]).invoke('Go.')"
    assert "needs the `mcp` extra" in python("-S", "-c", use, status=1).stderr
    assert not Path("started").exists()


def test_a_module_that_is_passed_around_is_copied_whole():
    homes = {place.partition(":")[0] for place in load_member("helpers.modules:llm")._lazy.values()}
    assert not homes <= vendored('print(llm.user("a").text)')
    assert homes <= vendored("func keys(t) { for k, v := range pairs(t) {} }\nkeys(llm)")
    python("-S", "-m", "generated.x")


def test_a_computed_require_finds_any_standard_module():
    vendored("for i := 1; i <= #arg; i++ { for k, v := range pairs(require(arg[i])) {} }")
    python("-S", "-m", "generated.x", *MODULES)


def test_every_module_of_the_runtime_can_be_reached():
    """One that cannot is loaded in a way that vendoring does not follow, or is dead."""
    everything = {name: {EVERYTHING} for name in [*EXPORTS, ".lmai", ".python.extern"]}
    assert reachable_modules(everything) == set(runtime_files()) - {"tooling"}


def lines_vendored():
    files = contents("generated/_runtime")
    own = [text for name, text in files.items() if not name.startswith(("providers/", "web/"))]
    return sum(text.count(b"\n") for text in own)


def test_the_copy_for_a_program_that_only_prints_is_small():
    vendored('print("hi")')
    assert lines_vendored() <= 3_500
    refused = python("-S", "-m", "generated.x", "--record", "r.json", status=1).stderr
    assert "no program of this package calls a model" in refused and "Traceback" not in refused


def exported():
    code = """
import sys, generated
assert "generated._runtime.host" not in sys.modules
print(*(name for name in generated.__all__ if getattr(generated, name)))
"""
    return set(python("-S", "-c", code).stdout.split())


def test_a_vendored_package_exports_what_has_a_use_with_its_programs():
    vendored('print("x")')
    assert {"Host", "LeiaError", "to_python"} <= exported() and "Replay" not in exported()
    write({"y.lmai": 'MODEL stub\nASK "x" -> r'})
    leiac("build", "y.lmai")
    assert {"Replay", "ScriptError", "lmai_options"} <= exported()
    vendored('a := agent {name: "a"}')
    assert exported() == set(PUBLIC_NAMES)


def test_a_package_exports_every_name_that_the_manual_imports_for_applications():
    manual = "".join(page.read_text() for page in (CHECKOUT / "docs").glob("*.md"))
    lines = re.findall(r"^from (?:generated|leia_runtime) import (.*)", manual, re.M)
    assert {name for line in lines for name in line.split(", ")} <= set(PUBLIC_NAMES)


def test_a_setting_narrows_the_providers(model_server):
    write({"pyproject.toml": '[tool.leiac]\nproviders = ["openai"]'})
    assert "providers.named" not in vendored(ASK + "print(ask())")
    model_server.script("hello")
    assert python("-m", "generated.x").stdout == "hello\n"
    write({"x.leia": 'r, err := llm.turn({user: "hi"})\nprint(err.message)'})
    leiac("build", "x.leia")
    refused = python("-m", "generated.x", LEIA_LLM_PROTOCOL="anthropic").stdout
    assert "built without anthropic: add it to `providers`" in refused
    assert len(Path("generated/_runtime/providers/gemini.py").read_text().splitlines()) < 10
    replace("pyproject.toml", "openai", "opneai")
    assert "has no `opneai`" in leiac("build", "x.leia", status=1).stderr


@pytest.mark.parametrize("order", ["leia_runtime, generated", "generated, leia_runtime"])
def test_either_copy_of_a_class_catches_an_exception(order):
    write({"y.lmai": 'PRINT "x"'})
    vendored('a := agent {name: "a"}')
    leiac("build", "y.lmai")
    code = f"""
import {order}
first, second = {order}
names = [name for name in generated.__all__ if name.endswith(("Error", "ApprovalPending"))]
assert len(names) == 9 and all(getattr(first, name) is getattr(second, name) for name in names)

from generated.x import a
def refund(amount: int): return "done"
agent = a.with_options(tools=[refund], approve_when=lambda call: True, store=first.FileStore("s"))
script = second.ScriptedProvider
with second.Host(provider=script(script.call("refund", amount=1), "Refunded.", otherwise="?")):
    try:
        agent.invoke("Refund.")
    except leia_runtime.ApprovalPending as pending:
        print(agent.resume(leia_runtime.ApprovalPending.from_json(pending.to_json()), True))
"""
    assert python("-c", code).stdout == "Refunded.\n"


def test_changing_the_runtime_of_one_file_changes_that_of_all():
    write({"a/x.leia": "print(1)", "a/sub/y.leia": 'print(json.encode("y"))'})
    leiac("build", "a")
    plain = contents("generated")
    leiac("build", "a/x.leia", "--vendor")
    leiac("build", "a/x.leia", "--vendor")
    assert python("-S", "-m", "generated.sub.y").stdout == '"y"\n'
    leiac("build", "a/x.leia", "--no-vendor")
    assert contents("generated") == plain and not Path("generated/_runtime").exists()


def test_a_replay_set_through_another_copy_does_not_go_live(model_server):
    write({"x.leia": ASK})
    leiac("build", "x.leia", "--vendor", "-o", "app/deep/one")
    leiac("build", "x.leia", "--vendor", "-o", "two")
    code = """
import leia_runtime, two
from app.deep.one.x import ask
with two.Host(provider=leia_runtime.ScriptedProvider("scripted"), record="r.json"):
    print(ask())
for copy in two, leia_runtime:
    with copy.Host(replay="r.json"):
        print(ask())
"""
    assert python("-c", code).stdout == "scripted\n" * 3
    assert not model_server.requests


@pytest.mark.parametrize(("number", "cure"), [(1, "Run `leiac build`"), (3, "Upgrade leiac")])
def test_another_interface_number_names_the_cure(number, cure):
    write({"x.leia": "print(1)"})
    leiac("build", "x.leia")
    replace("generated/__init__.py", "check_interface(2)", f"check_interface({number})")
    assert cure in python("-c", "import generated.x", status=1).stderr
    error = python("-m", "generated.x", status=1).stderr
    assert cure in error and "Traceback" not in error
