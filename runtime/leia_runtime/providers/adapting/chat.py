"""What servers of OpenAI's chat protocol refuse, and the change that cures each refusal."""

import re
from collections.abc import Iterator
from functools import partial

from ...host.protocol import Request
from ..conversation import Json
from .changes import Change, is_about_a_value, is_unsupported, json_reminders, mentions

_LIMIT_NAMES = ("max_tokens", "max_completion_tokens")
_REASONING_FIELDS = ("reasoning_content", "reasoning", "reasoning_details")


def chat_changes(complaint: str) -> Iterator[Change]:
    if mentions(complaint, "reasoning_content") and re.search("passed back|missing", complaint):
        yield Change("empty reasoning", _add_empty_reasoning)
    if is_about_a_value(complaint):
        return
    if "reasoning_effort" in complaint:
        warning = "takes tools only with reasoning off, so it is turned off"
        yield Change("reasoning_effort", _turn_reasoning_off, warning)
    for old, new in (_LIMIT_NAMES, _LIMIT_NAMES[::-1]):
        if old in complaint:
            yield Change("limit", partial(_rename, old, new))
    yield from json_reminders(complaint, "messages")
    if "messages" in complaint and is_unsupported(complaint):
        for field in filter(partial(mentions, complaint), _REASONING_FIELDS):
            yield Change(field, partial(_drop_from_messages, field))


def _add_empty_reasoning(body: Json, _: Request) -> bool:
    """DeepSeek wants the field even on messages that it did not write."""
    empty = {"reasoning_content": ""}
    messages = [empty | each if each["role"] == "assistant" else each for each in body["messages"]]
    return _replace_messages(body, messages)


def _drop_from_messages(field: str, body: Json, _: Request) -> bool:
    messages = [{name: each[name] for name in each if name != field} for each in body["messages"]]
    return _replace_messages(body, messages)


def _replace_messages(body: Json, messages: list[Json]) -> bool:
    differs: bool = messages != body["messages"]
    body["messages"] = messages
    return differs


def _turn_reasoning_off(body: Json, _: Request) -> bool:
    if "tools" not in body or "reasoning_effort" in body:
        return False
    body["reasoning_effort"] = "none"
    return True


def _rename(old: str, new: str, body: Json, _: Request) -> bool:
    if old not in body:
        return False
    body[new] = body.pop(old)
    return True
