"""Every command tells of the same ending in the same words."""

import pytest

from projects import leiac, write

pytestmark = pytest.mark.usefixtures("in_tmp_path")

PROGRAM = """\
func work() { BODY }
worker := agent { name: "worker", params: ["text"], flow: func(text) { work() } }
evaluate "works" {}
print("working")
work()
"""
ENDINGS = {
    "os.exit(3)": "the script called os.exit(3)",
    "for {}": "deadline exceeded (--timeout)",
    "time.sleep(60)": "deadline exceeded (--timeout)",
}
COMMANDS = {
    "verify": [],
    "evaluate": ["--format", "text"],
    "batch": ["--agent", "worker", "--inputs", "rows.jsonl", "--output", "out.jsonl"],
}


def said_by(command, body, *flags):
    write({"x.leia": PROGRAM.replace("BODY", body), "rows.jsonl": '{"text": "a"}\n'})
    return leiac(command, "x.leia", *COMMANDS.get(command, []), *flags, status=1).output


@pytest.mark.parametrize("body", ENDINGS)
@pytest.mark.parametrize("command", COMMANDS)
def test_an_exit_or_a_timeout(command, body):
    said = said_by(command, body, "--timeout", "60" if "exit" in body else "0.5")
    assert ENDINGS[body] in said and "x.leia:1" in said


@pytest.mark.parametrize("command", ["run", *COMMANDS])
def test_a_hint_is_shown(command):
    assert "hint: " in said_by(
        command, 'r, err := loop.resume("absent", {ok: true}, []); error(err.message)'
    )
