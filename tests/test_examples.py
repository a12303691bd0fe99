from pathlib import Path

import pytest

from leia_runtime import Host, ScriptedProvider
from support import printed_by

EXAMPLES = Path(__file__).parent.parent / "examples"

ENDINGS = {
    "triage": "billing ticket, for payments",
    "weather": "The weather in Paris is 18 degrees Celsius and sunny.",
    "runbooks": "restart the queue workers. [Payment queue]",
    "release_notes": "period of inactivity.",
    "release_review": "can be intercepted and altered by the attacker.",
    "refunds": 'needs approval: issue_refund {"amount":120,"order":"A-1001"}\n'
    'refunding 120 EUR on A-1001\n"A refund of 120 EUR has been issued on order A-1001."',
}


@pytest.mark.parametrize("name", sorted(path.stem for path in EXAMPLES.glob("*.leia")))
def test_example_replays_offline(engine, name):
    with Host(replay=EXAMPLES / f"{name}.records.json"):
        printed = printed_by(engine, (EXAMPLES / f"{name}.leia").read_text())
    assert printed.endswith(ENDINGS[name] + "\n")


def test_small_refund_needs_no_approval(leia):
    call = ScriptedProvider.call("issue_refund", order="A-1001", amount=20)
    with Host(provider=ScriptedProvider(call, "Done.")):
        assert (
            leia((EXAMPLES / "refunds.leia").read_text()) == "refunding 20 EUR on A-1001\nDone.\n"
        )
