"""A package's promise that it runs offline and without credentials, and the check of it."""

from ..agents.values import first_given
from ..values.convert import check_depth
from ..values.kinds import truthy
from ..values.results import Value
from ..values.table import List, Table, entries_of
from .fields import (
    FIXTURE_REPLAY,
    assign,
    clone,
    fill,
    first_table,
    first_text,
    flags,
    head,
    helper,
    merge,
    named_text,
    pick,
    settings,
    values_of,
)
from .findings import (
    Faults,
    blocking_gate,
    exact_faults,
    findings,
    provider_faults,
    reference_faults,
)

# The flags that go by two names, and what a contract must do about each.
_PAIRS = {
    ("live_network", "live_network_default"): "default live network off",
    ("real_dependency_imports", "real_dependency_import_default"): (
        "default real dependency imports off"
    ),
    ("live_model", "live_model_default"): "default live model calls off",
    ("credentials_required", "provider_credentials_required"): (
        "not require provider credentials by default"
    ),
}
_COUNTED = {
    "entrypoint_count": "entrypoints",
    "schema_count": "schemas",
    "fixture_count": "fixtures",
    "capability_count": "capabilities",
}
_POLICY_FLAGS = "live_network provider_credentials_required real_dependency_imports"
_CREDENTIAL_LISTS = "required optional required_env optional_env secret_env_patterns secret_refs"
_SUMMARY = (
    "package_id package_name provider_free offline_verifiable domain_specific live_network "
    "live_network_default real_dependency_imports real_dependency_import_default live_model "
    f"live_model_default credentials_required {' '.join(_COUNTED)}"
)


def _is_set(pair: tuple[str, str], *sources: Table) -> bool:
    return truthy(first_given(*(source[name] for source in sources for name in pair)))


@helper("package contract table")
def provider_free_package_contract(source: Table, options: Table) -> Table:
    name = first_text(source.package_id, source.id, options.package_id, "package")
    policy = merge(options.default_policy, source.default_policy)
    assign(policy, **settings(policy, mode=FIXTURE_REPLAY, clean_skip_without_dependency=True))
    credentials = merge(options.credentials, source.credentials)
    fill(credentials, **{listed: List() for listed in _CREDENTIAL_LISTS.split()})
    contract = clone(
        source,
        **head("provider_free_package_contract", source, options, marker="package_contract"),
        package_id=name,
        **settings(source, options, package_name=name, offline_verifiable=True),
        **flags("provider_free domain_specific secret_values_present", source, options),
        **{flag: _is_set(pair, source, options) for pair in _PAIRS for flag in pair},
        default_policy=assign(policy, **flags(_POLICY_FLAGS, policy)),
        credentials=assign(credentials, **flags("provider_credentials_required", credentials)),
        **{count: len(values_of(source[listed])) for count, listed in _COUNTED.items()},
    )
    contract["summary"] = Table(**pick(_SUMMARY, contract))
    return fill(contract, id=name)


@helper("package contract table")
def validate_package_contract(contract: Table, options: Table) -> Table:
    faults = [
        *_offline_faults(contract, options),
        *_policy_faults(contract.default_policy),
        *_credential_faults(first_table(contract.credentials)),
        *_content_faults(contract, options),
    ]
    return blocking_gate(
        "package_contract_validation",
        findings(faults),
        **pick("package_id", contract),
        summary=Table(**pick(_SUMMARY, contract)),
    )


def _offline_faults(contract: Table, options: Table) -> Faults:
    if options.require_provider_free is not False:
        yield from provider_faults("package contract", contract)
    for pair, duty in _PAIRS.items():
        if options.require_offline is not False and _is_set(pair, contract):
            yield pair[1], f"package contract must {duty}"


def _policy_faults(given: Value) -> Faults:
    if not isinstance(given, Table):
        yield "default_policy", "package contract must include default policy"
        return
    policy = first_table(given)
    if first_text(policy.mode) != FIXTURE_REPLAY:
        yield "default_policy.mode", f"default policy mode must be {FIXTURE_REPLAY}"
    yield from exact_faults("default policy", policy, flags(_POLICY_FLAGS), "default_policy.")


def _credential_faults(credentials: Table) -> Faults:
    if truthy(credentials.provider_credentials_required):
        message = "credentials must not require provider credentials by default"
        yield "credentials.provider_credentials_required", message
    for name in ("required", "required_env", "secret_refs"):
        if values_of(credentials[name]):
            message = "provider-free package contract must not require credential refs"
            yield f"credentials.{name}", message


def _content_faults(contract: Table, options: Table) -> Faults:
    for name in ("entrypoints", "schemas", "fixtures"):
        for key, value in entries_of(first_table(contract[name])):
            yield from _path_faults(f"{name}.{key}" if type(key) is str else name, value)
    if truthy(options.require_entrypoints) and not values_of(contract.entrypoints):
        yield "entrypoints", "package contract must include entrypoints"
    homes = first_table(contract.entrypoints), first_table(contract.fixtures)
    if truthy(options.require_fixture_index) and not named_text("fixture_index index", *homes):
        yield "fixture_index", "package contract must reference a fixture index"


def _path_faults(kind: str, value: Value, depth: int = 0) -> Faults:
    if type(value) is str:
        yield from reference_faults("package", kind, value)
    elif isinstance(value, Table):
        check_depth(depth)
        for item in values_of(value):
            yield from _path_faults(kind, item, depth + 1)
    elif value is not None:
        yield kind, "package reference must be a string or string table"
