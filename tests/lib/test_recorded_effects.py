"""What the library takes from outside is recorded, and a replay repeats it."""

import os
import time
from functools import partial

import pytest

from leia_runtime import Deadline, Host, LeiaError
from model_server import ModelServer, hang, raw, reset
from program_effects import replay_fault

SECRET = "s3cr3t-0f-mine"


@pytest.fixture
def file(tmp_path):
    return tmp_path / "run.json"


def _under(leia, option, file, source, **more):
    with Host(**{option: file}, **more):
        return leia(source)


@pytest.fixture
def record(leia, file):
    return partial(_under, leia, "record", file)


@pytest.fixture
def replay(leia, file):
    return partial(_under, leia, "replay", file)


@pytest.fixture
def service(monkeypatch):
    with ModelServer(respond=lambda _: raw("fine")) as server:
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("SERVICE", server.origin)
        yield server


@pytest.fixture
def set_zone():
    def set_zone(name):
        patch.setenv("TZ", name)
        time.tzset()

    with pytest.MonkeyPatch.context() as patch:
        yield set_zone
    time.tzset()


def test_the_clock_and_the_zone_repeat(record, replay, set_zone):
    source = """
        now := time.now()
        print(now.tz, now.hour, now.nsec, time.since(now), os.time(), os.clock())
        print(os.date("%c %Z"), os.date("%H %Z", 0), llm.trace_event({}).timestamp_ms)
        log.info("stamped")
        print(os.getpid(), os.hostname(), process.which("sh"))
    """
    set_zone("JST-9")
    printed = record(source)
    set_zone("EST5")
    assert "09 JST" in printed
    assert replay(source) == printed


def test_replies_and_failures_repeat_with_nothing_sent(record, replay, service):
    service.script(raw(b"\xff\x00\xc3", 503, {"X-Note": "busy"}), reset, hang)
    source = """
        at := os.getenv("SERVICE")
        reply := net.get(at)
        print(reply.statusText, reply.ok, reply.headers["X-Note"], reply.body:byte(1, -1))
        print(http.get(at))
        print(net.post(at, "{}", {timeout: 0.05}))
    """
    printed = record(source)
    assert "busy\t255\t0\t195" in printed and "deadline exceeded" in printed
    assert replay(source) == printed
    assert len(service.requests) == 3


def test_commands_repeat_without_running(record, replay, in_tmp_path):
    source = r"""
        done := sh`touch ran; printf '\377'; echo $$ >&2; exit 3`
        print(done.code, done.stdout:byte(), done.stderr)
        print(process.exec("no-such-program-here"))
        ctx := context.withTimeout(0.02)
        print(process.run(ctx, ["sleep", "60"]).err, ctx.err())
    """
    printed = record(source)
    assert printed.startswith("3\t255\t") and printed.count("deadline exceeded") == 2
    os.remove("ran")
    assert replay(source) == printed
    assert not os.path.exists("ran")


@pytest.mark.parametrize(
    "call",
    [
        'net.get(os.getenv("SERVICE") .. "/?author=WORD")',
        'net.post(os.getenv("SERVICE"), json.encode({keyword: "WORD"}))',
        'net.get(os.getenv("SERVICE"), {headers: {Accept: "WORD"}})',
        'net.get(os.getenv("SERVICE") .. "/?sort_key=WORD")',
        'net.get(os.getenv("SERVICE") .. "/?page_token=WORD-0123456789")',
        'net.post(os.getenv("SERVICE"), json.encode({key: "WORD"}))',
        'process.run(["true", "--key", "WORD"])',
        'sh`echo ${"WORD"}`',
        'process.run("cat", {stdin: "WORD"})',
    ],
)
def test_a_changed_request_fails(record, replay, service, call):
    record(call.replace("WORD", "before"))
    with pytest.raises(LeiaError, match=r"(?s)before.*after"):
        replay(call.replace("WORD", "after"))


def test_a_changed_body_names_its_field(record, replay, service):
    source = (
        'net.post(os.getenv("SERVICE"), json.encode({password: "a", mail: {text: "Hi,\\nEND"}}))'
    )
    record(source.replace("END", "Regards"))
    with pytest.raises(LeiaError, match=r"(?s)body.mail.text differs.*- Regards\n  \+ Cheers"):
        replay(source.replace("END", "Cheers"))


def test_capabilities_apply_in_a_replay(record, replay):
    record("sh`true`")
    with pytest.raises(LeiaError, match="shell access disabled"):
        replay("sh`true`", capabilities={"shell": False})


def test_credentials_are_neither_stored_nor_compared(record, replay, service, file):
    source = r"""
        at, s := os.getenv("SERVICE"), "SECRET"
        net.get(at:gsub("//", "//me:" .. s .. "@") .. "/?page=2&api_key=" .. s)
        net.get(at, {headers: {Authorization: "Basic " .. s, Cookie: s, ["X-Api-Key"]: s}})
        net.post(at, json.encode({user: {password: s .. ' "and" ' .. s}}))
        process.run(["true", "--token=" .. s, "--password", "a " .. s, "-u", "me:" .. s])
        process.run(["true", "-H", "Authorization: Basic " .. s], {env: {MODE: s}})
        process.run("true", {stdin: "grant=a&client_secret=" .. s})
        sh`TOKEN=${s} true -H 'X-Auth: ${s}' -H "Private-Token: ${s}" --key ${s} -u me:${s}`
        sh`true -d "{\"password\": \"${s}\"}" https://me:${s}@example.test/?sig=${s}`
        cmd`true --api-key ${s}`
        process.run("true", {stdin: "key: " .. s .. " # for the map"})
    """
    record(source.replace("SECRET", SECRET))
    assert SECRET not in file.read_text() and "page=2" in file.read_text()
    replay(source.replace("SECRET", "another"))


def test_a_credential_that_a_reply_quotes_is_not_stored(record, service, file):
    service.script(raw(f"{SECRET} is not valid, nor is postgres://me:pa55word@db/main", 401))
    record(f'net.get(os.getenv("SERVICE"), {{headers: {{["X-Api-Key"]: "{SECRET}"}}}})')
    assert "REDACTED is not valid, nor is postgres://me:REDACTED@db/main" in file.read_text()


@pytest.mark.parametrize("later", [None, "", "+other/value"])
def test_no_variable_is_stored(record, replay, service, model_server, file, monkeypatch, later):
    source = """
        value := os.getenv("TENANT")
        net.get(os.getenv("SERVICE") .. "/" .. url.encode(value) .. "/" .. os.getenv("REGION"))
        print(sh`printf %s ${value}`.stdout == value)
        process.run(["true", env`TENANT`, os.expand("$REGION")], {env: {TENANT: value}})
        llm.turn({messages: {llm.user("Sum up " .. process.exec("echo", value))}})
    """
    model_server.script("Done.")
    monkeypatch.setenv("TENANT", SECRET)
    monkeypatch.setenv("REGION", "qz7")
    assert record(source) == "true\n"
    assert not any(each in file.read_text() for each in (SECRET, "qz7", service.origin))
    for name in ("TENANT", "REGION", "SERVICE"):
        (
            monkeypatch.delenv(name)
            if later is None
            else monkeypatch.setenv(name, later and name + later)
        )
    assert replay(source) == "true\n"


def test_requests_are_alike_in_another_folder(record, replay, tmp_path, monkeypatch):
    source = """
        scratch := fs.tempfile(".")
        process.run(["ls", path.abs("."), scratch], {dir: fs.cwd()})
        here := process.exec("pwd"):gsub("\\n", "")
        print(sh`ls -d ${here}`.stdout)
    """
    printed = []
    for run, name in (record, "one"), (replay, "other"):
        (tmp_path / name).mkdir()
        monkeypatch.chdir(tmp_path / name)
        printed.append(run(source))
    assert printed[0] == printed[1]


def test_a_select_goes_the_way_that_it_went(record, replay, service):
    service.script(hang)
    source = """
        for _, seconds := range [0.05, 60] {
            replies := make(chan, 1)
            go func() { replies <- (net.post(os.getenv("SERVICE"), tostring(seconds))) }()
            select {
            case reply := <-replies: print(reply.body)
            case <-time.after(seconds): print("late")
            }
        }
    """
    assert record(source) == replay(source) == "late\nfine\n"


def test_an_unanswered_request_has_stand_ins_too(record, replay, service, monkeypatch):
    service.script(hang)
    source = 'go func() { net.get(os.getenv("SERVICE") .. "/slow") }(); print("left")'
    assert record(source) == "left\n"
    monkeypatch.delenv("SERVICE")
    assert replay(source) == "left\n"


def test_tasks_start_in_order(record, replay):
    source = """
        for i := 1; i <= 3; i++ { go func() { print(i) }() }
        print("all started")
    """
    assert record(source) == replay(source) == "1\n2\n3\nall started\n"


def test_a_replay_does_not_wait(record, replay, monkeypatch):
    source = """
        time.sleep(3600)
        print((<-time.after(3600)).nsec, time.sleep(context.withTimeout(3600), 7200))
    """
    with monkeypatch.context() as patch:
        hours = iter(range(0, 10**9, 3600))
        for module in ("waiting", "channels"):
            patch.setattr(f"leia_runtime.tasks.{module}.monotonic", lambda: next(hours))
        printed = record(source)
    with Deadline(30):
        assert replay(source) == printed


def test_a_sleep_that_a_deadline_ended_fails_again(record, replay):
    source = "ok, err := pcall(time.sleep, 3600); print(err.kind, err.message)"
    with Deadline(0):
        printed = record(source)
    assert printed == "deadline\tdeadline exceeded\n"
    assert replay(source) == printed


def test_random_values_repeat_only_in_a_replay(record, replay):
    source = "print(uuid.v4(), uuid.v4Raw(), rand.uuid(), rand.int(), math.random())"
    first, second = record(source), record(source)
    assert set(first.split()).isdisjoint(second.split())
    assert replay(source) == second


def test_a_seed_gives_its_usual_sequence(leia, record, replay):
    source = """
        rand.seed(7); math.randomseed(7)
        done := make(chan)
        go func() { done <- rand.int() }()
        print(<-done, rand.uuid(), math.random(1000))
    """
    assert leia(source) == record(source) == replay(source)


@pytest.mark.parametrize("seed", range(8))
def test_random_programs_replay_alike(seed):
    assert replay_fault(seed) is None, f"benchmarks/differential.py --effects --first-seed {seed}"
