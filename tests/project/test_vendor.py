from pathlib import Path

import pytest

from leia_runtime.exports import EXPORTS, MODULES
from leia_runtime.program.library import load_member
from leiac.project.reach import reachable_modules, runtime_files
from leiac.project.uses import EVERYTHING
from projects import contents, leiac, python, replace, write

pytestmark = pytest.mark.usefixtures("in_tmp_path")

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
    small = vendored('print(string.upper("a"))')
    assert {"lib.string", "providers.openai", "recording.replay", "host.trace"} <= small
    assert not {"lib.http", "lib.csv", "helpers.modules", "lmai.script"} & small
    # Without site-packages, only the copy can serve.
    assert python("-S", "-m", "generated.x").stdout == "A\n"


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
    everything = {name: {EVERYTHING} for name in [*EXPORTS, ".lmai"]}
    assert reachable_modules(everything) == set(runtime_files())


@pytest.mark.parametrize(("source", "last"), [("x.leia", "ReplayError"), ("x.lmai", "ScriptError")])
def test_a_package_exports_host_and_the_exceptions_lazily(source, last):
    write({source: 'print("x")' if source == "x.leia" else 'PRINT "x"'})
    leiac("build", source, "--vendor")
    code = """
import sys, generated
assert "generated._runtime.host" not in sys.modules
print(*(getattr(generated, name).__name__ for name in generated.__all__))
"""
    assert {"Host", "LeiaError", "ApprovalPending", "python_tool", "FileStore", last} <= {
        *python("-S", "-c", code).stdout.split()
    }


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
