"""A package's tools as descriptors, and the check that they can run offline."""

from ..helpers.inventory import DESCRIPTOR_DEFAULTS, contract_of, tool_in
from ..values.kinds import truthy
from ..values.results import Value
from ..values.table import Table, list_of
from .fields import (
    FIXTURE_REPLAY,
    OFFLINE,
    count_of,
    distinct,
    first_table,
    first_text,
    flags,
    head,
    helper,
    named_text,
    pick,
    settings,
)
from .findings import Faults, field_gate, provider_faults, requirement_faults
from .redaction import redaction

_NEEDS = "real_dependency_imports provider_credentials_required"
_IDS = (
    "registry_id package_id package_name workflow_run_id workflow_step_id trace_id "
    "correlation_id replay_session_id"
)
_SUMMARY = (
    "kind registry_id package_id tool_count effectful_count approval_required_count "
    f"{OFFLINE} real_dependency_imports"
)


@helper("tools table")
def tool_registry(tools: Table, options: Table) -> Table:
    descriptors = list_of(contract_of(tool) for tool in map(tool_in, tools) if tool)
    labels = distinct(label for each in descriptors for label in first_table(each.capability_ids))
    registry = Table(
        **head("tool_registry", options, marker="tool_registry"),
        **settings(options, mode=FIXTURE_REPLAY, capability="generic.tool.registry.declare"),
        **flags(f"{OFFLINE} {_NEEDS} local_execution", options),
        **flags("secret_values_present"),
        **pick(_IDS, options),
        tools=descriptors,
        descriptors=descriptors,
        tool_count=len(descriptors),
        capabilities=labels,
        effectful_count=count_of(descriptors, "effect", "effectful"),
        approval_required_count=sum(map(_has_policy, descriptors)),
        redaction=redaction("tool_registry_metadata_only", "args results", options),
    )
    registry["summary"] = Table(**pick(_SUMMARY, registry), capability_count=len(labels))
    return registry


def _has_policy(descriptor: Table) -> bool:
    policy = first_text(descriptor.approval_policy)
    return policy not in ("", DESCRIPTOR_DEFAULTS["approval_policy"])


@helper("tool registry table")
def validate_tool_registry(registry: Table, options: Table) -> Table:
    fields = {"descriptor": "descriptors", "duplicate_tool": "tool_name"}
    return field_gate("tool_registry_validation", _registry_faults(registry), fields)


def _registry_faults(registry: Table) -> Faults:
    yield from provider_faults("tool registry", registry)
    yield from requirement_faults("tool registry", registry, f"live_network {_NEEDS}")
    if not any(isinstance(listed, Table) for listed in (registry.descriptors, registry.tools)):
        yield "descriptors", "tool registry must contain descriptors"
    seen: set[str] = set()
    for descriptor in first_table(registry.descriptors, registry.tools):
        yield from _descriptor_faults(descriptor, seen)


def _descriptor_faults(item: Value, seen: set[str]) -> Faults:
    if not isinstance(item, Table):
        yield "descriptor", "tool descriptor must be a table"
        return
    descriptor = first_table(item)
    name = named_text("tool_name name", descriptor)
    if not name:
        yield "tool_name", "tool descriptor must have a tool name"
    elif name in seen:
        yield "duplicate_tool", "tool descriptor names must be unique"
    seen.add(name)
    if not len(first_table(descriptor.capability_ids)):
        yield "capability_ids", "tool descriptor must declare capability ids"
    for side in ("input", "output"):
        if descriptor[f"{side}_schema"] is None:
            yield f"{side}_schema", f"tool descriptor must expose {side} schema"
    if first_text(descriptor.provider_wire_format) != "none":
        yield "provider_wire_format", "tool descriptor must not require provider wire format"
    yield from requirement_faults("tool descriptor", descriptor, "live_network")
    if truthy(descriptor.secret_parameters_allowed):
        yield "secret_parameters_allowed", "tool descriptor must not allow secret parameters"
    if descriptor.effect == "effectful" and not _has_policy(descriptor):
        yield "approval_policy", "effectful tools must declare an approval policy"
