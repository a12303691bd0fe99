"""Golden files, recordings, long agent runs and retrieval, as whole processes."""

import sys
from functools import partial

from measure import Cost, Options, Workspace, best, expect, print_growth, workspace
from model_server import call
from provider import start_provider

GREETER = """\
greeter := agent {name: "greeter", params: ["name"], instructions: "Greet guest NUMBER."}
result, err := greeter("Ada")
assert(err == nil)
print(result.text)
"""
TURNS = """\
for i := 1; i <= SIZE; i++ {
    question := "Question ${i}: is the order on its way?"
    reply, err := llm.turn({system: "Repeat the question.", user: question})
    assert(err == nil && reply.text == question)
}
print("done")
"""
AGENT = """\
pages := 0
read := tool {
    name: "read"
    params: ["page"]
    fn: func(page) { pages += 1; return "The text of page ${page}.", nil }
}
reader := agent {name: "reader", params: ["task"], tools: [read], max_steps: SIZE}
result, err := reader("Read every page.")
assert(err == nil && pages == SIZE - 1)
print(result.text)
"""
RECORD_AGENT = """\
from generated.job import main
from leia_runtime import Host, ScriptedProvider

replies = [ScriptedProvider.call("read", page=page) for page in range(1, SIZE)]
with Host(provider=ScriptedProvider(*replies, "done"), record="turns.json"):
    main()
"""
ENTRIES = """\
from leia_runtime import Host, ScriptedProvider, define_agent

agent = define_agent(name="greeter")
host = Host(provider=ScriptedProvider(otherwise="Hello."), record="turns.json")
for number in range(SIZE):
    with host:
        agent.invoke(f"Guest {number}")
"""
RETRIEVAL = """\
docs := []
for i := 1; i <= SIZE; i++ {
    text := "When alarm code${i}x sounds, drain the queue, restart the workers and tell the owner."
    append(docs, llm.doc(text, {id: "runbook${i}", title: "Alarm ${i}"}))
}
runbooks := llm.collection(docs)
for i := 1; i <= 20; i++ {
    found := llm.retrieve(runbooks, "What does alarm code${i}x mean?", {limit: 3})
    assert(found.matches[1].id == "runbook${i}")
}
print("done")
"""


def prepare(space: Workspace, source: str, size: int) -> None:
    space.write("job.leia", source.replace("SIZE", str(size)))
    space.leiac("build", "job.leia")


def run_job(space: Workspace, runs: int, *flags: str) -> Cost:
    cost = best(runs, partial(space.run, sys.executable, "-m", "generated.job", *flags))
    expect(cost.output == "done\n", f"the job printed {cost.output!r}")
    return cost


def golden(runs: int, programs: int) -> dict[str, Cost]:
    with start_provider(lambda body: "Hello.") as server, workspace(server.environment) as space:
        space.write("pyproject.toml", "[tool.leiac]\n")
        space.write("guest.leia", GREETER)
        space.leiac("run", "guest.leia", "--record", "guest.records.json")
        files = {ending: space.folder / f"guest.{ending}" for ending in ("leia", "records.json")}
        for ending, path in files.items():
            for number in range(programs):
                space.write(
                    f"guest{number}.{ending}", path.read_text().replace("NUMBER", str(number))
                )
            path.unlink()
        space.leiac("golden", "--update")
        compare = partial(space.leiac, "golden", "--strict")
        return {
            "Programs in `golden`, with compiling": best(runs, partial(compare, cold=True)),
            "Programs in `golden`, compiled earlier": best(runs, compare),
        }


def turns(runs: int, count: int) -> dict[str, Cost]:
    with (
        start_provider(lambda body: body["messages"][-1]["content"]) as server,
        workspace(server.environment) as space,
    ):
        prepare(space, TURNS, count)
        return {
            "Turns, live and recorded": run_job(space, runs, "--record", "turns.json"),
            "Turns, replayed": run_job(space, runs, "--replay", "turns.json"),
        }


def agent(runs: int, count: int) -> dict[str, Cost]:
    def read_on(body: dict) -> object:
        page = 1 + sum(message["role"] == "tool" for message in body["messages"])
        return call("read", page=page) if page < count else "done"

    with start_provider(read_on) as server, workspace(server.environment) as space:
        prepare(space, AGENT, count)
        return {
            "Turns of one agent, live": run_job(space, runs),
            "Turns of one agent, recorded": run_job(space, runs, "--record", "turns.json"),
        }


def long_agent(runs: int, count: int) -> dict[str, Cost]:
    """Its provider is in the process, as sending the whole history each turn is quadratic."""
    with workspace() as space:
        prepare(space, AGENT, count)
        space.write("record.py", RECORD_AGENT.replace("SIZE", str(count)))
        return {
            "Turns of one agent, recorded with no HTTP": best(
                runs, partial(space.run, sys.executable, "record.py")
            ),
            "Turns of one agent, replayed": run_job(space, runs, "--replay", "turns.json"),
        }


def entries(runs: int, count: int) -> dict[str, Cost]:
    with workspace() as space:
        space.write("enter.py", ENTRIES.replace("SIZE", str(count)))
        cost = best(runs, partial(space.run, sys.executable, "enter.py"))
        return {"Entries of one recording Host": cost}


def retrieval(runs: int, documents: int) -> dict[str, Cost]:
    with workspace() as space:
        prepare(space, RETRIEVAL, documents)
        return {"Documents, under 20 queries": run_job(space, runs)}


def report(options: Options) -> None:
    sizes = {
        golden: 100,
        turns: 1_000,
        agent: 200,
        long_agent: 200,
        entries: 1_000,
        retrieval: 1_000,
    }
    print_growth((partial(job, options.runs(3)), options.size(size)) for job, size in sizes.items())
    print(
        "Each turn of an agent sends its whole history to a live model, "
        "so ten times the turns are a hundred times the bytes. A recording has a message once.\n"
    )
