"""The fields by which a trace names a record. The hashes are those that upstream Leia gives."""

import os
from hashlib import sha256
from typing import Any

from ..host.protocol import Exchange, Request
from ..values.jsontext import dumps
from .histories import Prefix
from .records import message_fields, request_fields, result_fields


class Identities:
    def __init__(self, path: str) -> None:
        self._session = f"llm-replay:{sha256(os.fsencode(path)).hexdigest()[:16]}"
        # For each history that requests share: how many of its messages were hashed, and the state.
        self._hashed: dict[tuple[int, str], tuple[int, Any]] = {}

    def of(self, exchange: Exchange, turn: int) -> dict[str, Any]:
        given = exchange.request.metadata or {}
        key = given.get("replay_key") or f"turn:{turn}"
        response = sha256(_text(result_fields(exchange.result))).hexdigest()
        return {
            "replay_key": key,
            "request_hash": given.get("request_hash") or f"sha256:{self._hash(exchange.request)}",
            "response_hash": given.get("response_hash") or f"sha256:{response}",
            "replay_mode": given.get("replay_mode") or "fixture_replay",
            "provider_free": True,
            "turn_id": key,
            "replay_session_id": self._session,
        }

    def _hash(self, request: Request) -> str:
        messages = request.messages
        if not (messages and isinstance(messages, Prefix)):
            return sha256(_text(request_fields(request))).hexdigest()
        bare = _text(request_fields(request._replace(messages=())))
        before, _, after = bare.partition(b',"Messages":null')
        history = id(messages.shared), request.model
        done, state = self._hashed.get(history, (0, None))
        if not 0 < done <= len(messages):
            done, state = 0, sha256(before + b',"Messages":')
        state = state.copy()
        for at in range(done, len(messages)):
            state.update((b"," if at else b"[") + _text(message_fields(messages[at])))
        self._hashed[history] = len(messages), state.copy()
        state.update(b"]" + after)
        return str(state.hexdigest())


def _text(fields: dict[str, Any]) -> bytes:
    return dumps(fields, sort_keys=False).encode()
