"""Plans as graphs that are described and checked, but never run."""

from ..values.kinds import truthy
from ..values.results import Value
from ..values.table import List, Table, list_of
from .fields import (
    OFFLINE,
    Fields,
    clone,
    count_of,
    fill,
    first_table,
    first_text,
    flags,
    head,
    helper,
    numbered,
    pick,
    settings,
    tables,
    texts,
)
from .findings import Faults, field_gate, provider_faults, requirement_faults
from .redaction import redaction

_FLAGS = f"{OFFLINE} domain_specific live_model real_dependency_imports"
_NAME_LISTS = ("depends_on", "branches", "trace_evidence")
_FIELD_BY_KIND = {
    "plan_node": "plan_nodes",
    "duplicate_node": "id",
    **dict.fromkeys(["edge", "edge_endpoint", "unknown_node", "acyclic"], "edges"),
}


def _strings(value: Value) -> Table:
    return List(value) if type(value) is str else clone(first_table(value, List()))


def _node_fields(node: Table) -> Fields:
    """What every node has, from this one or by default."""
    usual = {
        **{name: List() for name in _NAME_LISTS},
        "retry_policy": Table(max_attempts=1, retryable=False, backoff="none"),
        "merge_policy": Table(mode="none", required_inputs=List()),
    }
    found = {name: clone(first_table(node[name], default)) for name, default in usual.items()}
    return settings(node, node_type="transform") | found


def _nodes_of(graph: Table) -> Table:
    return first_table(graph.plan_nodes, graph.nodes)


def _redaction(options: Table) -> Table:
    return redaction("planning_graph_metadata_only", "inputs outputs prompt completion", options)


@helper("node id string")
def plan_node(name: str, options: Table) -> Table:
    return Table(
        **head("plan_node"),
        id=name,
        **_node_fields(options) | {field: _strings(options[field]) for field in _NAME_LISTS},
        **pick("capability input_ref output_ref fixture_key description", options),
    )


@helper("nodes table", "edges table")
def planning_graph(given_nodes: Table, given_edges: Table, options: Table) -> Table:
    nodes = list_of(_node(node, position) for position, node in numbered(given_nodes))
    edges = [edge for edge in map(_edge, tables(given_edges)) if edge] or [
        Table(**{"from": needed}, to=node.id, edge_type="control")
        for node in nodes
        for needed in texts(node.depends_on)
    ]
    return Table(
        **head("planning_graph", options, marker="planning_graph"),
        id=first_text(options.id, options.graph_id, "planning-graph"),
        **flags(_FLAGS, options),
        **settings(options, capability="generic.planning.graph.define"),
        capability_refs=_strings(options.capability_refs),
        plan_nodes=nodes,
        nodes=nodes,
        edges=list_of(edges),
        node_count=len(nodes),
        edge_count=len(edges),
        summary=Table(
            plan_node_count=len(nodes),
            edge_count=len(edges),
            branch_count=count_of(nodes, "node_type", "branch"),
            merge_count=count_of(nodes, "node_type", "merge"),
            retryable_count=sum(truthy(node.retry_policy.retryable) for node in nodes),
        ),
        redaction=_redaction(options),
    )


def _node(node: Table, position: int) -> Table:
    name = first_text(node.id, node.name, f"node_{position}")
    return clone(node, kind="plan_node", id=name, **_node_fields(node))


def _edge(edge: Table) -> Table | None:
    ends = {"from": first_text(edge["from"], edge[1]), "to": first_text(edge.to, edge[2])}
    if not all(ends.values()):
        return None
    return Table(**ends, **settings(edge, edge_type="control"), **pick("branch_id", edge))


@helper("planning graph table")
def validate_planning_graph(graph: Table, options: Table) -> Table:
    return field_gate("planning_graph_validation", _graph_faults(graph), _FIELD_BY_KIND)


def _graph_faults(graph: Table) -> Faults:
    yield from provider_faults("planning graph", graph)
    needs = "live_network live_model real_dependency_imports"
    yield from requirement_faults("planning graph", graph, needs)
    if not len(_nodes_of(graph)):
        yield "plan_nodes", "planning graph must contain plan nodes"
        return
    positions: dict[str, int] = {}
    for position, node in enumerate(_nodes_of(graph)):
        if not isinstance(node, Table):
            yield "plan_node", "plan node must be a table"
        elif not (name := first_text(first_table(node).id)):
            yield "id", "plan node must have an id"
        else:
            if name in positions:
                yield "duplicate_node", "plan node ids must be unique"
            positions[name] = position
            yield from _node_faults(first_table(node))
    for edge in first_table(graph.edges):
        if isinstance(edge, Table):
            yield from _edge_faults(first_table(edge), positions)
        else:
            yield "edge", "planning graph edge must be a table"


def _node_faults(node: Table) -> Faults:
    if not first_text(node.node_type):
        yield "node_type", "plan node must have a node type"
    if not isinstance(node.retry_policy, Table):
        yield "retry_policy", "plan node must have a retry policy"
    if not isinstance(node.trace_evidence, Table):
        yield "trace_evidence", "plan node must have trace evidence refs"


def _edge_faults(edge: Table, positions: dict[str, int]) -> Faults:
    start, end = first_text(edge["from"]), first_text(edge.to)
    if not (start and end):
        yield "edge_endpoint", "planning graph edge must have from and to"
    elif start not in positions or end not in positions:
        yield "unknown_node", "planning graph edge references an unknown node"
    else:
        if positions[start] >= positions[end]:
            yield "acyclic", "planning graph edges must be topologically ordered and acyclic"
        if not first_text(edge.edge_type):
            yield "edge_type", "planning graph edge must have an edge type"


@helper("planning graph table", "events table")
def planning_trace(graph: Table, given: Table, options: Table) -> Table:
    if not len(given):
        given = list_of(
            Table(plan_node_id=node.id, event_id=f"{first_text(node.id)}:completed")
            for node in tables(_nodes_of(graph))
        )
    events = list_of(_event(event, position) for position, event in numbered(given))
    return Table(
        **head("planning_trace"),
        **settings(options, fixture_key="", run_id="planning-run:1"),
        contract_id=first_text(options.contract_id, graph.id),
        **flags(_FLAGS),
        events=events,
        summary=Table(
            **pick("node_count", graph, prefix="plan_"),
            **pick("edge_count", graph),
            **settings(options, final_status="completed"),
            retry_attempt_count=count_of(events, "evidence_kind", "plan.retry.attempt"),
            branch_count=count_of(events, "evidence_kind", "plan.branch.selected"),
            merge_count=count_of(events, "evidence_kind", "plan.merge.completed"),
        ),
        redaction=_redaction(options),
    )


def _event(event: Table, position: int) -> Table:
    return fill(
        clone(event, **flags("provider_free live_model")),
        trace_id="planning-trace",
        event_id=f"event-{position}",
        evidence_kind="plan.node.completed",
        sequence=position,
        status="completed",
        attempt=1,
    )
