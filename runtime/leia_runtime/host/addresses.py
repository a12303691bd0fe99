"""Keeps text such as `table: 0x7f…` out of the requests of an agent with typed parameters.

A model that is shown an address makes up the contents. Only an address near one that this process
wrote counts, so a user's text that quotes another passes.
"""

import re
from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar

from ..values.errors import ModelError
from ..values.text import REGION, written_regions
from .protocol import Request

T = TypeVar("T")
_typed_agent: ContextVar[str] = ContextVar("typed_agent", default="")


def refusing_addresses(agent: str, function: Callable[[], T]) -> T:
    outer = _typed_agent.set(agent)
    try:
        return function()
    finally:
        _typed_agent.reset(outer)


def check_addresses(request: Request) -> None:
    if not (written_regions and (agent := _typed_agent.get())):
        return
    said = [each for each in request.messages if each.role in ("system", "user")]
    texts = [part for each in said for part in (each.text, *each.parts) if type(part) is str]
    for text in texts + [tool.description for tool in request.tools]:
        for found in re.finditer(r": (0x[0-9a-f]+)", text):
            # Text that follows an address may start with what look like more of its digits.
            ends = range(found.start(1) + 3, min(found.end(), found.start() + 20) + 1)
            regions = (int(text[found.start(1) : end], 16) // REGION for end in ends)
            if not written_regions.isdisjoint(regions):
                excerpt = text[max(0, found.start() - 40) : found.start()].rpartition("\n")[2]
                raise ModelError(
                    "validation",
                    f'{agent} would send an address in place of a value, at "{excerpt}: 0x...". '
                    "Write ${json.encode(it)} for a list or a record, or ${it()} for a function",
                )
