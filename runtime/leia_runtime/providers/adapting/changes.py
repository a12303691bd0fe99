"""Changes that get a refused request accepted, and the memory of those that each model needs."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import NamedTuple

from ...host.protocol import Request
from ..conversation import JSON_LINE, Json, wants_json, with_system_line

# A provider that says this knows the field. The script must hear that its value is wrong.
_BAD_VALUE = (
    r"(?i)too (large|small|big|long|short|many)|exceed|maximum|minimum|at (most|least)|than|range"
    r"|must be (between|in|an?|[<>])[ =]|invalid type|whitespace|empty"
)
_ONLY_ONE = r"(?i)both|only one|together|either"
_UNSUPPORTED = r"(?i)unsupported|not (be )?(support|allow|permit)|n't support|unrecognized|unknown"
_MOST_REMEMBERED = 256


class Change(NamedTuple):
    name: str
    # Edits a request's body, and says whether there was anything to edit. It must replace a nested
    # value and not edit it, since the messages are shared with later requests.
    apply: Callable[[Json, Request], bool]
    # Follows the model's name on stderr.
    warning: str = ""
    # Whether the model will need it for other requests too.
    is_lasting: bool = True


# By the server, the model, and the settings on which a refusal can depend.
_needed: dict[Hashable, dict[str, Change]] = {}


def changes_needed(model: Hashable) -> Iterable[Change]:
    return _needed.get(model, {}).values()


def remember(model: Hashable, changes: Iterable[Change]) -> None:
    """Call it once a request has succeeded with them, as a refusal is known only by its words."""
    if len(_needed) >= _MOST_REMEMBERED:
        _needed.clear()
    lasting = {change.name: change for change in changes if change.is_lasting}
    _needed[model] = _needed.get(model, {}) | lasting


def is_about_a_value(complaint: str) -> bool:
    return bool(re.search(_BAD_VALUE, complaint))


def is_unsupported(complaint: str) -> bool:
    return bool(re.search(_UNSUPPORTED, complaint))


def mentions(complaint: str, field: str) -> bool:
    return bool(re.search(rf"\b{field}\b", complaint))


def omissions(complaint: str, droppable: Iterable[str]) -> Iterator[Change]:
    """A change for each of these fields that the complaint refuses."""
    if is_about_a_value(complaint):
        return
    named = [field for field in droppable if mentions(complaint, field)]
    if {"temperature", "top_p"}.issubset(named) and re.search(_ONLY_ONE, complaint):
        warning = "refuses top_p beside temperature, so it is left out"
        yield Change("top_p beside temperature", _drop_second_sampler, warning)
    for field in named:
        if field != "stop":
            yield Change(field, _dropping(field), f"refuses {field}, so it is left out")
        elif is_unsupported(complaint):  # The word alone is too common to go by.
            warning = "refuses stop, so its whole reply is billed, and then cut at the sequence"
            yield Change(field, _dropping(field), warning)


def json_reminders(complaint: str, field: str) -> Iterator[Change]:
    """OpenAI's JSON mode needs that word in one of the messages, which are in this field."""

    def add_line(body: Json, request: Request) -> bool:
        if wants_json(request):
            body[field] = with_system_line(body[field], JSON_LINE)
        return wants_json(request)

    if "word 'json'" in complaint.lower():
        yield Change("json", add_line)


def _dropping(field: str) -> Callable[[Json, Request], bool]:
    return lambda body, _: body.pop(field, None) is not None


def _drop_second_sampler(body: Json, _: Request) -> bool:
    return "temperature" in body and body.pop("top_p", None) is not None
