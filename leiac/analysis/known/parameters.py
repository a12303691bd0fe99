"""An agent's typed parameters where its prompts show them, whose kinds a call has checked."""

from collections.abc import Iterator

from ...syntax import tree
from ...syntax.typed_agents import EACH_CALL, each_call_fields
from .. import library
from ..kinds import INT, STRING, Kind
from ..scopes import Scopes
from .results import checked_as

# The other fields are also evaluated with no arguments, as when a policy lists an agent's tools.
_PROMPTS = ("user", "instructions", "system")


def shown_parameters(scopes: Scopes) -> dict[tree.Expression, Kind]:
    return dict(each for node in scopes.definitions for each in _shown_by(node, scopes))


def _shown_by(agent: tree.Expression, scopes: Scopes) -> Iterator[tuple[tree.Expression, Kind]]:
    fields = library.block_fields(agent) or {}
    if library.defined_by(agent, scopes) != "agent" or not fields.keys() >= {EACH_CALL, "params"}:
        return
    params = fields["params"].value
    typed = library.named_fields(params) if type(params) is tree.TableLiteral else None
    specs = {each.key.start: each.value for each in (typed or {}).values() if each.key}
    for field in each_call_fields(fields[EACH_CALL]) or ():
        if library.field_name(field.key) in _PROMPTS and type(field.value) is tree.Interpolation:
            for hole in field.value.holes:
                variable = scopes.variable_of(hole)
                if variable and variable.declaration and not variable.writes:
                    kind = checked_as(specs.get(variable.declaration.start), scopes).kind
                    if kind.only(STRING | INT):
                        yield hole, kind
