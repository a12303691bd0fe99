"""An exception of the application's own code keeps its text, and is the cause."""

import pytest

from conversations import call
from leia_runtime import (
    Host,
    LeiaError,
    ModelError,
    ProviderError,
    define_agent,
    pcall,
    python_tool,
)
from leiac.source import SourceFile


class Database:
    pass


def divide():
    return 1 / 0


def fetch():
    return Database().fetch("key")


def misspell():
    return missing_name  # noqa: F821


def call_nothing():
    return Database.__doc__()


def recurse():
    return recurse()


FAULTS = {
    divide: "ZeroDivisionError: division by zero",
    fetch: "AttributeError: 'Database' object has no attribute 'fetch'",
    misspell: "NameError: name 'missing_name' is not defined",
    call_nothing: "TypeError: 'NoneType' object is not callable",
    recurse: "RecursionError: maximum recursion depth exceeded",
}
each_fault = pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.__name__)


def assert_own(fault, family, function):
    with pytest.raises(family) as raised:
        function("question")
    assert str(raised.value).startswith(FAULTS[fault])
    assert type(raised.value.__cause__).__name__ == FAULTS[fault].partition(":")[0]


def agent_with(tool, **options):
    return define_agent(name="a").with_options(tools=[python_tool(tool, name="tool")], **options)


@each_fault
def test_the_log_has_a_tools_own_text(caplog, model, fault):
    provider = model(call("tool"), "done")
    agent_with(fault).invoke("question")
    assert provider.requests[-1].messages[-1].error == "the tool failed"
    assert FAULTS[fault] in caplog.text


@each_fault
def test_a_provider(fault):
    class Broken:
        def turn(self, *_, **__):
            return fault()

    with Host(provider=Broken()):
        assert_own(fault, ProviderError, define_agent(name="a").invoke)


@each_fault
def test_a_hook(model, fault):
    model(call("tool"))
    assert_own(fault, ModelError, agent_with(lambda: 1, approve_when=lambda _: fault()).invoke)


def test_a_hook_that_misreads_its_argument(model):
    model(call("tool"))
    with pytest.raises(ModelError, match="object has no attribute 'args'") as raised:
        agent_with(lambda: 1, approve_when=lambda call: call.args).invoke("question")
    assert isinstance(raised.value.__cause__, AttributeError)


@each_fault
def test_a_store(model, fault):
    class Broken:
        save = load = delete = staticmethod(lambda *_: fault())

    model(call("tool"))
    agent = agent_with(lambda: 1, approve_when=lambda _: True, store=Broken())
    assert_own(fault, ModelError, agent.invoke)


@each_fault
def test_a_function_that_a_flow_calls(module, fault):
    agent = module('a := agent { name: "a", params: ["f"], flow: func(f) { return f() } }')["a"]
    assert_own(fault, LeiaError, lambda _: agent.invoke(fault))


def test_leias_own_fault_beneath_python_is_still_worded_as_leias(engine):
    remainder = engine(SourceFile("test.leia", "return func(a, b) { return a % b }"))
    assert pcall(lambda: remainder(1, 0)) == (False, "attempt to perform modulo by zero")
    assert pcall(divide) == (False, FAULTS[divide])
