"""Keeping a call's state, such as thinking and signatures, from any model but the one that made it.

Two services on one protocol would otherwise get each other's, and may refuse it.
"""

from functools import lru_cache
from zlib import crc32

from ...host.protocol import Message, Request, Result, ToolCall
from ...values.jsontext import dumps, loads

_STAMP = '{"from":"'


@lru_cache(maxsize=256)
def stamp_of(url: str, model: str) -> str:
    """How the state of this model's calls starts. It is a hash, as recordings hold no address."""
    return f'{_STAMP}{crc32(f"{url} {model}".encode(errors="replace")):08x}",'


def stamped(result: Result, wire: str, stamp: str) -> Result:
    def with_stamp(call: ToolCall) -> ToolCall:
        has_own_state = f'"{wire}":' in call.state
        return call._replace(state=stamp + call.state[1:]) if has_own_state else call

    return result._replace(calls=[*map(with_stamp, result.calls)])


def without_foreign_state(request: Request, stamp: str) -> Request:
    """State with no stamp is kept, since a script or an older version made it."""
    foreign = {}
    for place, message in enumerate(request.messages):
        call = message.tool_call
        if call and call.state.startswith(_STAMP) and not call.state.startswith(stamp):
            foreign[place] = _without_state(message, call)
    if not foreign:
        return request
    messages = [foreign.get(place, message) for place, message in enumerate(request.messages)]
    return request._replace(messages=messages)


def _without_state(message: Message, call: ToolCall) -> Message:
    """All that stays is which reply the call came in."""
    try:
        first = loads(call.state).get("with")
    except ValueError:
        first = None
    return message._replace(tool_call=call._replace(state=dumps({"with": first}) if first else ""))
