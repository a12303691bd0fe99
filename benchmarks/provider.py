"""The scripted model of the benchmarks. It runs in the runner, apart from what is measured."""

import json
from collections import deque
from collections.abc import Callable

from model_server import ModelServer

LATENCY = 0.2
SORT_TICKET = """\
SHAPE verdict = {"ticket": "text", "label": "billing"}
ASK "{{ticket}}" -> answer AS verdict
PRINT answer.ticket
RETURN answer
"""


def ticket(number: object) -> str:
    return f"Ticket {number}: I was charged twice this month, and would like a refund."


def label_ticket(body: dict) -> str:
    """The reply quotes its question, so that one given to the wrong caller is noticed."""
    asked = body["messages"][-1]["content"].partition("\n")[0]
    return json.dumps({"ticket": asked, "label": "billing"})


def start_provider(respond: Callable[[dict], object], latency: float = 0) -> ModelServer:
    server = ModelServer(respond=respond, delay=latency)
    server.requests = deque(maxlen=0)  # A long run's requests would fill the memory.
    return server
