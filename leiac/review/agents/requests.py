"""An agent's first request, and how that varies with its parameters.

The agent is always really called. A placeholder replaces a sample only where filling it in again
gives the very request that the sample gave.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from itertools import combinations, islice, product
from typing import Any, NamedTuple

from leia_runtime import Table, as_text, from_python, take
from leia_runtime.tooling import Definition, Schema, Value

from ..runs import without_addresses
from ..transcript import Writer
from .arguments import ALTERNATIVE, Arguments, Guide, placeholder
from .rehearsal import FAILS, TOO_SLOW, Rehearsal

# What an untyped parameter is given if text will not do, and how many such calls are tried.
_OTHER_TYPES: list[Schema] = [{"type": "integer"}, {"type": "array"}, {"const": []}]
_MOST_TRIES = 100
# Code that follows `node.next` to its end would find fields for ever.
_MOST_FIELDS = 100


class Opening(NamedTuple):
    """How a call starts, and the places that had a value other than their placeholder."""

    rehearsal: Rehearsal
    given: Mapping[str, Any]


class Openings:
    def __init__(self, agent: Definition, call: Callable[[list[Value]], Rehearsal]) -> None:
        self._call, self._too_slow = call, False
        # An agent that names no parameter, and has only fields, takes the user's message.
        names = agent.params or (["message"] if isinstance(agent.config, dict) else [])
        self._params = agent.schema["properties"] if agent.schema else dict.fromkeys(names, {})
        required = agent.schema.get("required", ()) if agent.schema else names
        self._optional = [name for name in self._params if name not in required]
        self._guide = self._find_guide()

    def __iter__(self) -> Iterator[Opening]:
        """With the first sample of everything, and then with each other one that matters."""
        first = self._settled({})
        yield first
        text, samples = _text(self._try({})), self._arguments({}).samples
        for place in first.given:
            for sample in samples[place][1:]:
                if _text(self._try({place: sample})) != text:
                    yield self._settled({place: sample})
        for name in self._optional:
            without = self._settled({name: None})
            if _text(without.rehearsal) != _filled(_text(first.rehearsal), name, None)[0]:
                yield without

    def _settled(self, fixed: dict[str, Any]) -> Opening:
        """The call with these values, and with placeholders wherever else those are true."""
        chosen, given = fixed.copy(), fixed.copy()
        for place, samples in self._arguments(fixed).samples.items():
            if place in fixed:
                continue
            if not place.startswith(ALTERNATIVE) and self._is_only_quoted(place, samples, chosen):
                chosen[place] = placeholder(place)
            else:
                given[place] = samples[0]
        return Opening(self._try(chosen), given)

    def _is_only_quoted(self, place: str, samples: list[Any], chosen: dict[str, Any]) -> bool:
        text = _text(self._try(chosen | {place: placeholder(place)}))
        return all(
            _text(self._try(chosen | {place: sample})) in _filled(text, place, sample)
            for sample in samples
        )

    def _find_guide(self) -> Guide:
        """Untyped parameters are text, unless the agent fails on that and not on something else."""
        for guide in self._guides():
            if self._serves(guide):
                # The runtime reads fields too, as of a message, where text would have done.
                for place in reversed(list(guide.fields)):
                    fields = {each: guide.fields[each] for each in guide.fields if each != place}
                    if self._serves(fewer := guide._replace(fields=fields)):
                        guide = fewer
                return guide
        return self._with_fields({})

    def _guides(self) -> Iterator[Guide]:
        yield Guide({}, {})
        yield (plain := self._with_fields({}))
        places = Arguments(self._params, plain, {}).untyped
        others = (
            dict(zip(some, types, strict=True))
            for count in range(1, len(places) + 1)
            for some in combinations(places, count)
            for types in product(_OTHER_TYPES, repeat=count)
        )
        yield from map(self._with_fields, islice(others, _MOST_TRIES))

    def _serves(self, guide: Guide) -> bool:
        called = self._rehearse(Arguments(self._params, guide, {}))
        # On text, a field such as `book.title` is a function of the `string` module.
        return not called.obstacle.startswith(FAILS) and "function: 0x" not in _text(called)

    def _with_fields(self, types: Mapping[str, Schema]) -> Guide:
        """Watch each untyped place in turn, until the agent reads no new field."""
        guide, known = Guide({}, types), -1
        while known < (known := sum(map(len, guide.fields.values()))) < _MOST_FIELDS:
            for place in Arguments(self._params, guide, {}).untyped:
                self._rehearse(Arguments(self._params, guide, {}, watched=place))
        return guide

    def _arguments(self, chosen: Mapping[str, Any]) -> Arguments:
        return Arguments(self._params, self._guide, chosen)

    def _try(self, chosen: Mapping[str, Any]) -> Rehearsal:
        return self._rehearse(self._arguments(chosen))

    def _rehearse(self, arguments: Arguments) -> Rehearsal:
        called = Rehearsal(obstacle=TOO_SLOW) if self._too_slow else self._call(arguments.values)
        self._too_slow = called.obstacle == TOO_SLOW
        if called.request or called.obstacle:
            return called
        error = take(2, called.value)[1]
        if error is None:
            return called._replace(obstacle="it returns without one")
        message = error["message"] if isinstance(error, Table) else error
        return called._replace(obstacle=FAILS + without_addresses(as_text(message)))


def _text(rehearsal: Rehearsal) -> str:
    lines = Writer().request(rehearsal.request) if rehearsal.request else [rehearsal.obstacle]
    return without_addresses("\n".join(lines))


def _filled(text: str, place: str, sample: Any) -> tuple[str, str]:
    """With the sample for its placeholder: as `${}` writes it, and as JSON does between quotes."""
    mark, plain = placeholder(place), as_text(from_python(sample))
    as_data = text.replace(f'"{mark}"', json.dumps(sample, ensure_ascii=False))
    return text.replace(mark, plain), as_data.replace(mark, plain)
