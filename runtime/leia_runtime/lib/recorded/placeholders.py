"""Placeholders for what differs between machines: variables' values, and absolute paths.

A request is stored and compared with its placeholders. A reply is stored without the variables'
values, and a replay fills in those of its own machine.
"""

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import quote, quote_plus

from ...host.active import current_host
from ...host.effects import Effect, Kind, perform, unrecorded
from ...host.environment import ValuesRead, stand_in
from ...host.secrets import is_secret_name
from ...program.program import current_program
from .paths import Paths

# A shorter value counts only as a whole word of a request: elsewhere it may be there by chance.
_DISTINCTIVE = 8
# These are in all sorts of requests, and give nothing away.
_COMMON = re.compile(r"(?is).?|true|false")


class Placeholders:
    """For one effect. Pass each text of the request through `hide`, and then call `perform`."""

    def __init__(self) -> None:
        program = current_program()
        self._paths = program.state(Paths)
        self._read = program.state(ValuesRead)
        self._variables = _variables_by_spelling(self._read)
        self._used: set[str] = set()
        self._sent: list[str] = []
        self._folders: dict[str, str] = {}
        with suppress(OSError):
            self._folders[current_host().root or os.getcwd()] = "<cwd>"

    def hide(self, text: str, label: str = "") -> str:
        """`label` is what names the text where it is sent, such as `Accept: `."""
        self._sent.append(label + text)
        return self._replace(text, self._paths | self._folders, 0)

    def hide_variables(self, added: dict[str, str]) -> list[str]:
        """The names of the variables for a child, but for secrets and what it would inherit."""
        for name, value in added.items():
            self.hide(value, f"{name}=")
        own = added.items() - self._read.keys()
        return sorted(name for name, _ in own if not is_secret_name(name))

    def perform(
        self, kind: Kind, request: dict[str, Any], act: Callable[[], dict[str, Any]]
    ) -> dict[str, Any]:
        real: list[dict[str, Any]] = []

        def stored() -> dict[str, Any]:
            real.append(unrecorded(act))
            outcome = _map_texts(real[0], lambda text: self._replace(text, {}, _DISTINCTIVE))
            texts = [text for text in outcome.values() if type(text) is str]
            known = (self._paths | self._folders).items()
            paths = {path: label for path, label in known if any(path in text for text in texts)}
            notes = {"variables": sorted(self._used), "paths": paths}
            return outcome | {name: note for name, note in notes.items() if note}

        effect = Effect(kind, request, variables=tuple(sorted(self._used)), sent=(*self._sent,))
        outcome = dict(perform(effect, stored))
        if real:
            return real[0]
        # A path that a reply holds stays as it was, and the program may use it in a request.
        self._paths.update(outcome.pop("paths", {}))
        values = {name: self._value_now(name) for name in outcome.pop("variables", ())}

        def fill(text: str) -> str:
            return re.sub("<env:([^<>]+)>", lambda found: values.get(found[1], found[0]), text)

        return _map_texts(outcome, fill) if values else outcome

    def _value_now(self, name: str) -> str:
        value = os.environ.get(name) or stand_in(name)
        self._read.setdefault((name, value), False)
        return value

    def _replace(self, text: str, paths: dict[str, str], shortest: int) -> str:
        patterns = {
            path: rf"(?<![\w/.-]){re.escape(path)}(?![\w-])"
            for path in paths
            if path in text and path != os.sep
        }
        for spelling in self._variables:
            if len(spelling) >= shortest and spelling in text:
                exact = re.escape(spelling)
                word = rf"(?<![^\W_]){exact}(?![^\W_])"
                patterns[spelling] = exact if len(spelling) >= _DISTINCTIVE else word

        def placeholder(found: re.Match[str]) -> str:
            if (names := self._variables.get(found[0])) is None:
                return paths[found[0]]
            self._used.update(names)
            return f"<env:{names[-1]}>"

        longest_first = [patterns[each] for each in sorted(patterns, key=len, reverse=True)]
        return re.sub("|".join(longest_first), placeholder, text) if patterns else text


def _variables_by_spelling(read: ValuesRead) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for (name, value), by_name in read.copy().items():
        if (by_name or len(value) >= _DISTINCTIVE) and not _COMMON.fullmatch(value.strip()):
            data, in_json = os.fsencode(value), json.dumps(value, ensure_ascii=False)[1:-1]
            for spelling in {value, value.strip(), quote(data, ""), quote_plus(data), in_json}:
                names.setdefault(spelling, []).append(name)
    return names


def _map_texts(outcome: dict[str, Any], change: Callable[[str], str]) -> dict[str, Any]:
    def changed(item: Any) -> Any:
        if type(item) is dict:
            return _map_texts(item, change)
        return change(item) if type(item) is str else item

    return {name: changed(item) for name, item in outcome.items()}
