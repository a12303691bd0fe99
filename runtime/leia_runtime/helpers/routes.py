"""`llm.config.aliases` and `route`: where a table of model aliases leads. Nothing is sent."""

from ..agents.models import refuse_cycles
from ..agents.requests import model_list
from ..agents.values import failure
from ..values.arguments import bad_argument, need_table
from ..values.errors import LeiaError
from ..values.results import Value
from ..values.table import Table, fields_of, list_of
from .values import deep_copy

_IDENTITY = ("alias", "provider", "model", "provider_model")


def _string(value: Value) -> str:
    return value if type(value) is str else ""


def _cycle_in(table: Table) -> Table | None:
    try:
        entries = fields_of(table).items()
        refuse_cycles({name: model_list(to) or to for name, to in entries if to != ""})
    except LeiaError as cycle:
        return failure("config", str(cycle))
    return None


def aliases(table: Value = None, *_: Value) -> tuple[Table | None, Table | None]:
    error = _cycle_in(need_table(table, "config.aliases", 1))
    return None if error else deep_copy(table), error


def route(
    table: Value = None, options: Value = None, *_: Value
) -> tuple[Table | None, Table | None]:
    if not isinstance(table, Table):
        raise bad_argument("config.route", 1, "model alias table expected")
    options = Table() if options is None else need_table(options, "config.route", 2)
    if error := _cycle_in(table):
        return None, error
    replay = options["replay"]
    earlier = replay if isinstance(replay, Table) and _string(replay["decision"]) else None
    if isinstance(earlier := earlier or options["decision"], Table):
        return _replayed(earlier), None
    # A route leads to the first model of a list.
    entries = {name: (model_list(to) or [to])[0] for name, to in fields_of(table).items()}
    default = "default" if isinstance(entries.get("default"), Table) else entries.get("default")
    path = [_string(options["model"]) or _string(default)]
    if not path[0]:
        return None, failure("config", "model alias route requires a model or default alias")
    while target := _string(entries.get(path[-1])):
        path.append(target)
    provider, reason = _string(options["provider"]), "model"
    if isinstance(entry := entries.get(path[-1]), Table):
        provider, reason = _string(entry["provider"]) or provider, "alias"
        model = _string(entry["provider_model"]) or _string(entry["model"])
        if model not in ("", path[-1]):
            path.append(model)
    if not provider:
        provider, reason = "default", "default_provider"
    identity = dict(zip(_IDENTITY, (path[0], provider, path[-1], path[-1]), strict=True))
    decision = "|".join(f"{name}={text}" for name, text in identity.items())
    record = Table(decision=decision, **identity, path=list_of(path))
    return _route_table(identity, path, reason, record), None


def _replayed(earlier: Table) -> Table:
    identity = {name: _string(earlier[name]) for name in _IDENTITY}
    listed = earlier["path"] if isinstance(earlier["path"], Table) else ()
    path = [name for name in listed if type(name) is str]
    if not path and identity["alias"]:
        path = [*filter(None, dict.fromkeys([identity["alias"], identity["model"]]))]
    return _route_table(identity, path, "replay", deep_copy(earlier))


def _route_table(identity: dict[str, str], path: list[str], reason: str, record: Table) -> Table:
    replayed = reason == "replay"
    trace = Table(
        type="model_route", **identity, reason=reason, replayed=replayed, path=list_of(path)
    )
    return Table(**identity, decision=record["decision"], trace=trace, replay=record)
