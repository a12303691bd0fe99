"""Random programs that take things from outside on several tasks, and their replays.

Each is recorded once against a loopback server, and replayed by both engines after it has stopped.
"""

import io
import os
import time
from contextlib import redirect_stderr
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from unittest.mock import patch

from leia_runtime import Host
from leia_runtime.host.lanes import current_lane
from leia_runtime.program.run import current_run
from leia_runtime.tasks.family import Family
from leia_runtime.tasks.waiting import stop_tasks
from leia_runtime.values.faults import error_text
from leiac.compiler import compile_source
from leiac.source import SourceFile
from model_server import ModelServer, call, raw, reset, say
from outcomes import Outcome
from support import run_interpreted, run_printing, run_python

SECRET = "hunter2-of-the-recording"

_PRELUDE = """\
service := os.getenv("SERVICE_URL")
func get(path) {
    headers := {Authorization: "Bearer " .. os.getenv("PIN")}
    reply, err := net.get(service .. path, {headers: headers})
    if err { return "failed" }
    return reply.status .. ":" .. hash.crc32(reply.body)
}
func body(reply) { return reply && reply.body || "failed" }
func ask(text) {
    reply, err := llm.turn({messages: {llm.user(text)}})
    if err { return err.kind }
    return reply.text
}
stamp := tool {
    name: "stamp"
    description: "Stamps."
    params: {}
    fn: func() { return uuid.v4() .. os.clock(), nil }
}
stamper := agent { name: "stamper", params: {text: "string"}, tools: [stamp] }
func race(work, seconds) {
    done := make(chan, 1)
    go func() { done <- work() }()
    select {
    case value := <-done:
        return value
    case <-time.after(seconds):
        return "late"
    }
}
func within(work, seconds) {
    ctx, cancel := context.withTimeout(seconds)
    value := work(ctx)
    reason := ctx.err()
    cancel()
    return tostring(value) .. "/" .. tostring(reason) .. "/" .. ctx.err()
}
func nap(seconds, value) {
    time.sleep(seconds)
    return value
}
"""

# In these `TEXT` is any other expression, and `SECONDS` a short time.
_QUICK = [
    "uuid.v4()",
    "rand.uuid()",
    "tostring(rand.int(1000))",
    "tostring(math.random(1000))",
    "tostring(time.now().nsec)",
    "tostring(os.clock())",
    'os.date("%H:%M:%S %Z")',
    'log.format(log.INFO, "note")',
    "tostring(os.getpid())",
]
_SLOW = [
    "ask(TEXT)",
    'ask("the same")',
    "tostring((stamper(TEXT) || {}).text)",
    'get("/text?q=" .. url.encode(TEXT))',
    'get("/text?token=" .. os.getenv("PIN"))',
    'get("/bytes")',
    'get("/missing")',
    'get("/reset")',
    'body(net.post(service, json.encode({note: TEXT, password: os.getenv("PIN")})))',
    'body(http.get(service .. "/text"))',
    "sh`echo >>$WITNESS; printf %s ${TEXT} $$`.stdout",
    'tostring(process.shell("echo >>$WITNESS; exit 3").code)',
    """hash.crc32(process.exec("printf", "\\\\377%s", TEXT)) .. ''""",
    'process.run(["cat"], {stdin: TEXT, env: {PIN: os.getenv("PIN")}}).stdout',
    "nap(SECONDS, TEXT)",
    "tostring((<-time.after(SECONDS)).nsec)",
    "race(func() { return TEXT }, SECONDS)",
    "within(func(ctx) { return TEXT }, SECONDS)",
    "within(func(ctx) { return time.sleep(ctx, SECONDS) }, SECONDS)",
]
# Ways of joining what the tasks find, in order of arrival: before, in each task, and after.
_JOINS = [
    ("results := make(chan)", "results <- VALUE", "for i := 1; i <= COUNT; i++ { ADD(<-results) }"),
    (
        "results := make(chan, COUNT)",
        "results <- VALUE",
        "for i := 1; i <= COUNT; i++ { ADD(<-results .. ask(#found .. ' so far')) }",
    ),
    (
        "results := make(chan)",
        "results <- VALUE",
        "for #found < COUNT { select {\ncase value := <-results:\nADD(value)\n"
        "case <-time.after(SECONDS):\nprint('waiting for', COUNT - #found)\n} }",
    ),
    (
        "lock := sync.mutex(); group := sync.waitgroup(); group.add(COUNT)",
        "value := VALUE; lock.lock(); ADD(value); lock.unlock(); group.done()",
        "group.wait()",
    ),
]


def _filled(template, random, depth):
    while "SECONDS" in template:
        template = template.replace("SECONDS", random.choice(["0", "0.001", "0.002", "0.005"]), 1)
    start, *rest = template.split("TEXT")
    return start + "".join(_expression(random, depth - 1) + each for each in rest)


def _expression(random, depth):
    is_slow = random.random() < depth / 2
    template = random.choice(_SLOW if is_slow else _QUICK)
    if template.startswith("sh`"):  # A tag cannot hold another.
        template = f"(func(text) {{ return {template.replace('TEXT', 'text')} }})(TEXT)"
    return _filled(template, random, depth)


def _round(random):
    before, each, after = random.choice(_JOINS)
    tasks, count = [], 0
    for task in range(random.randint(2, 4)):
        values = [f'"{task} " .. {_expression(random, 2)}' for _ in range(random.randint(1, 2))]
        steps = "\n".join(f"if true {{ {each.replace('VALUE', value)} }}" for value in values)
        tasks.append(f"go func() {{\n{steps}\n}}()")
        count += len(values)
    lines = ["if true {", "found := {}", before, *tasks, _filled(after, random, 0)]
    lines += ['print(ask(table.concat(found, ", ")))', 'print(table.concat(found, "\\n"))', "}\n"]
    return "\n".join(lines).replace("COUNT", str(count)).replace("ADD(", "table.insert(found, ")


def _pool(random):
    """Workers that take jobs as they come free."""
    return f"""if true {{
jobs, results := make(chan, {random.choice([0, 5])}), make(chan)
for worker := 1; worker <= 3; worker++ {{
go func() {{ for job := range jobs {{
results <- worker .. " " .. ask(job .. " " .. {_expression(random, 1)})
}} }}()
}}
go func() {{ for job := 1; job <= 5; job++ {{ jobs <- job }}; close(jobs) }}()
for i := 1; i <= 5; i++ {{ print(<-results) }}
}}
"""


def effectful_program(random):
    rounds = [random.choice([_round, _round, _pool])(random) for _ in range(random.randint(1, 2))]
    if random.random() < 0.2:  # A task that is still at work when the program ends.
        work = f"time.sleep(0.003); last := {_expression(random, 1)}"
        rounds.insert(0, f"go func() {{ for beat := 1; beat <= 20; beat++ {{ {work} }} }}()\n")
    return f"{_PRELUDE}print({_expression(random, 2)})\n{''.join(rounds)}"


def _service(random):
    """A model and a web service, whose answers and delays are new each time."""

    def answer(exchange):
        request, text = exchange.request, f"answer {random.getrandbits(32)}"
        exchange.wait(random.choice([0, 0, 0.001, 0.004]))
        if request.path.startswith("/v1"):
            is_first = request.body.get("tools") and request.body["messages"][-1]["role"] == "user"
            return (call("stamp") if is_first else say(text))(exchange)
        replies = {"/bytes": raw(b"\xff\x00" + random.randbytes(8)), "/missing": raw(text, 404)}
        return (replies | {"/reset": reset}).get(request.path, raw(text))(exchange)

    return ModelServer(respond=lambda _: answer)


def _outcome(engine, text, variables, **recording):
    printed, error, host, begun = io.StringIO(), None, Host(**recording), []

    def run(source):
        begun.extend([current_run().program, current_lane()])
        engine(source)

    with patch.dict(os.environ, variables):
        try:
            with host:
                run_printing(run, text, printed)
        except Exception as raised:
            error = error_text(raised)
        outcome = Outcome(printed.getvalue(), error)
        _end_tasks(host, *begun)
    return outcome


def _end_tasks(host, program, lane):
    """One that the program did not wait for must not outlive its server and its variables."""
    with redirect_stderr(io.StringIO()):
        stop_tasks(program)
        (host.replay or host.recorder).arrivals.rest(lane)
        while program.state(Family).tasks:
            time.sleep(0.001)


def replay_fault(seed):
    """What went wrong with the program of this seed, or None."""
    random = Random(seed)
    text = effectful_program(random)
    python = compile_source(SourceFile("test.leia", text)).python
    engines = {"compiled": lambda _: run_python(python), "interpreted": run_interpreted}
    with TemporaryDirectory() as folder:
        path, witness = Path(folder, "run.json"), Path(folder, "witness")
        with _service(Random()) as server:
            common = server.environment | {"WITNESS": str(witness)}
            variables = common | {"SERVICE_URL": server.origin, "PIN": SECRET}
            recorded = _outcome(random.choice([*engines.values()]), text, variables, record=path)
        if recorded.error:
            return f"recording failed: {recorded.error}"
        if SECRET in (stored := path.read_text()) or server.origin in stored:
            return "the recording holds a variable's value"
        witness.unlink(missing_ok=True)
        for name, engine in engines.items():
            variables = random.choice([{}, {"SERVICE_URL": f"{server.origin}/x", "PIN": "other"}])
            replayed = _outcome(engine, text, common | variables, replay=path)
            if replayed != recorded:
                return f"recorded:\n{recorded.printed}{name}:\n{replayed.printed}{replayed.error}"
        return "a replay ran a command" if witness.exists() else None
