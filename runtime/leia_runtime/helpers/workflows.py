"""Workflows: steps that run in order, each of which a fixture can stand in for."""

from typing import NamedTuple

from ..agents.agent import unfinished
from ..agents.definition import Definition, define
from ..agents.delegation import trace_node
from ..agents.values import Options, first_given, options_of, text_of, texts_of
from ..approval.flows import Flow
from ..values.arguments import bad_argument
from ..values.errors import LeiaError
from ..values.kinds import is_function, truthy
from ..values.results import Value, take
from ..values.table import List, Table, list_of, push
from .values import deep_copy

_STAGE_OPTIONS = (
    *("capability", "fixture_key", "input_ref", "output_ref", "input_schema", "output_schema"),
    "depends_on",
)


class _Step(NamedTuple):
    name: str
    function: Value
    is_stage: bool
    opts: Value

    def stage_options(self) -> Options:
        options = options_of(self.opts)
        return {name: deep_copy(options[name]) for name in _STAGE_OPTIONS if name in options}

    def dependencies(self) -> list[str]:
        named = options_of(self.opts).get("depends_on")
        return [named] if type(named) is str else texts_of(named)


def step(name: Value = None, function: Value = None, options: Value = None, *_: Value) -> Table:
    return _step_table("llm.step", name, function, options)


def stage(name: Value = None, function: Value = None, options: Value = None, *_: Value) -> Table:
    made = _step_table("llm.stage", name, function, options)
    made["__llm_workflow_stage"] = True
    return made


def _step_table(called: str, name: Value, function: Value, options: Value) -> Table:
    if type(name) is not str or not is_function(function):
        raise bad_argument(called, None, "name, function expected")
    opts = options if isinstance(options, Table) else None
    return Table(**{"__llm_workflow_step": True}, name=name, fn=function, opts=opts)


def _read_steps(listed: Table) -> list[_Step]:
    steps = []
    for index, item in enumerate([listed] if listed["fn"] else listed, 1):
        fields = {"fn": item} if is_function(item) else options_of(item)
        if not is_function(fields.get("fn")):
            wanted = "fn function" if isinstance(item, Table) else "step table or function"
            raise LeiaError(f"bad workflow step #{index} ({wanted} expected)")
        name = text_of(fields.get("name")) or f"step_{index}"
        is_stage = truthy(fields.get("__llm_workflow_stage"))
        steps.append(_Step(name, fields["fn"], is_stage, fields.get("opts")))
    if not steps:
        raise LeiaError("llm.workflow requires at least one step")
    return steps


def workflow(steps: Value = None, fixtures: Value = None, *_: Value) -> Table:
    if not isinstance(steps, Table):
        raise bad_argument("llm.workflow", 1, "steps table expected")
    listed = steps["steps"] if isinstance(steps["steps"], Table) else steps
    return _workflow(_read_steps(listed), fixtures, {})


def _workflow(steps: list[_Step], fixtures: Value, identity: Options) -> Table:
    """`identity` has the fields that a graph adds to the workflow and to each of its results."""

    def run(given: Value = None, options: Value = None, *_: Value) -> tuple[Table, Value]:
        outcome: tuple[Table, Value] = Flow(definition, (given, options), None).start(None)
        return outcome

    def run_steps(given: Value = None, options: Value = None) -> tuple[Table, Value]:
        mocks = options_of(options).get("mock")
        result = _run(steps, given, mocks if isinstance(mocks, Table) else fixtures)
        for name, value in identity.items():
            result[name] = deep_copy(value)
        return result, result["err"]

    def mock(replacements: Value = None, *_: Value) -> Table:
        if not isinstance(replacements, Table):
            raise bad_argument("llm.workflow.mock", 1, "fixtures table expected")
        return _workflow(steps, replacements, identity)

    name = f"workflow({', '.join(each.name for each in steps)})"
    definition = vars(run)["_definition"] = define(name, None, run_steps, {"params": None})
    listed = list_of(Table(name=each.name, stage=each.is_stage, opts=each.opts) for each in steps)
    return Table(**{"__llm_workflow": True}, steps=listed, run=run, mock=mock, **identity)


def workflow_in(value: Value) -> Definition | None:
    """A workflow as an agent with a flow, which is how it is resumed."""
    is_workflow = isinstance(value, Table) and value["__llm_workflow"]
    return getattr(value["run"], "_definition", None) if is_workflow else None


def _run(steps: list[_Step], initial: Value, fixtures: Value) -> Table:
    records, named, given = List(), Table(), initial
    for index, each in enumerate(steps, 1):
        place = {"name": each.name, "index": index, "stage": each.is_stage, "input": given}
        fixture = _fixture(fixtures, each, index)
        if fixture is None:
            so_far = {"previous": records[index - 1], "results": records, "context": named}
            context = Table(**place, initial_input=initial, **so_far, opts=each.opts)
            result, error = take(2, each.function(context))
        else:
            result, error = _mocked(fixture)
        record = _record(each, place, result, first_given(error, unfinished(result)), fixture)
        push(records, record)
        named[each.name] = record
        if record["err"] is not None:
            break
        given = record["text"] or record["value"]
    status, error = record["status"], record["err"]
    nodes = [done["trace"] for done in records]
    for node in nodes:
        node["parent"] = Table(type="workflow", name="workflow", status=status)
    return Table(
        status=status,
        err=error,
        input=initial,
        **{name: record[name] for name in ("value", "text", "result")},
        steps=records,
        context=named,
        trace=trace_node("workflow", "workflow", status, nodes, error),
    )


def _fixture(fixtures: Value, each: _Step, index: int) -> Value:
    if not isinstance(fixtures, Table):
        return None
    key = options_of(each.opts).get("fixture_key")
    return first_given(fixtures[key], fixtures[each.name], fixtures[index])


def _mocked(fixture: Value) -> tuple[Value, Value]:
    if not isinstance(fixture, Table):
        return fixture, None
    value, text = fixture["value"], fixture["text"]
    answer = fixture if value is None and text is None else Table(value=value, text=text)
    return first_given(fixture["result"], answer), fixture["err"]


def _record(each: _Step, place: Options, result: Value, error: Value, fixture: Value) -> Table:
    fields, mocked = options_of(result), fixture is not None
    texts = [
        text for text in (result, fields.get("text"), fields.get("value")) if type(text) is str
    ]
    status = "ok" if error is None else "error"
    metadata = {"index": place["index"], "mocked": mocked, "stage": each.is_stage}
    node = trace_node("workflow_step", each.name, status, (), error)
    node["metadata"] = Table(**metadata, **each.stage_options())
    return Table(
        **place,
        mocked=mocked,
        result=result,
        err=error,
        status=status,
        value=fields.get("value", result),
        text=texts[0] if texts else "",
        trace=node,
    )


def _graph_fault(message: str) -> LeiaError:
    return LeiaError(f"llm.workflow_graph {message}")


def workflow_graph(config: Value = None, fixtures: Value = None, *_: Value) -> Table:
    if not isinstance(config, Table):
        raise bad_argument("llm.workflow_graph", 1, "config table expected")
    listed = first_given(config["stages"], config["steps"])
    if not isinstance(listed, Table):
        raise _graph_fault("requires a stages table")
    steps, edges = _read_steps(listed), _read_edges(config["edges"])
    _check_order(steps, edges)
    names = {
        "workflow_id": text_of(config["workflow_id"]) or "workflow",
        "entrypoint": text_of(config["entrypoint"]) or "workflow.run",
    }
    stages = [
        Table(
            id=each.name,
            name=each.name,
            stage=each.is_stage,
            **each.stage_options() | {"depends_on": list_of(each.dependencies())},
        )
        for each in steps
    ]
    graph = Table(
        **names,
        provider_free=True,
        live_network=False,
        real_dependency_imports=False,
        edges=list_of(Table(**{"from": start, "to": end}) for start, end in edges),
        stages=list_of(stages),
    )
    return _workflow(steps, first_given(fixtures, config["fixtures"]), names | {"graph": graph})


def _read_edges(listed: Value) -> list[tuple[str, str]]:
    if listed is not None and not isinstance(listed, Table):
        raise _graph_fault("edges must be a table")
    edges = []
    for index, edge in enumerate(listed or (), 1):
        if not isinstance(edge, Table):
            raise _graph_fault(f"edge #{index} must be a table")
        start, end = text_of(edge["from"] or edge[1]), text_of(edge["to"] or edge[2])
        if not (start and end):
            raise _graph_fault(f"edge #{index} requires from and to stages")
        edges.append((start, end))
    return edges


def _check_order(steps: list[_Step], edges: list[tuple[str, str]]) -> None:
    places: dict[str, int] = {}
    for each in steps:
        if each.name in places:
            raise _graph_fault(f'duplicate stage "{each.name}"')
        for needed in each.dependencies():
            if needed not in places:
                raise _graph_fault(
                    f'stage "{each.name}" depends on unknown or later stage "{needed}"'
                )
        places[each.name] = len(places)
    for start, end in edges:
        if start not in places or end not in places:
            raise _graph_fault(f'edge references unknown stage "{start}" -> "{end}"')
        if places[start] >= places[end]:
            raise _graph_fault(f'edge "{start}" -> "{end}" is not topologically ordered')
