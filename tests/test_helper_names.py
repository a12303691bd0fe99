"""Every helper of the AI dialect exists, and the manual names it."""

import re
from pathlib import Path

import pytest

from projects import leiac, write

MESSAGES = "system user assistant assistant_call tool_result tool_error"

# `=` joins the names of one function.
NAMES = {
    "llm": f"""
        {MESSAGES} register_models=models tool dispatch tool_caps check_tools turn
        agent agent_defaults run_agent react toolof=agent_as_tool=handoff=delegate schema
        enum one_of optional
        doc=document collection=docs chunks=chunk citation=cite corpus corpus_add corpus_reset
        retrieve=search context evidence step stage workflow workflow_graph
        sections=generate_sections with_budget policy config replay_index
    """,
    "llm.config": "table secret env resolve redact display aliases route",
    "msg": MESSAGES,
    "history": "find last find_all append",
    "chat": "merge window token_count summarize",
    "loop": "simple react plan_execute reflect snapshot resume",
}
# These members of `llm` exist in camelCase too, which the manual may state as a rule.
IN_CAMEL_CASE = """
    assistant_call tool_result tool_error tool_schema tool_info=tool_descriptor validate_tools
    schema_info output_schema validate_output check_policy
    trace_event trace_envelope trace_summary trace_assert
    tool_outcome tool_outcome_event=tool_outcome_trace_event
    policy_outcome policy_outcome_event=policy_outcome_trace_event
    budget_outcome budget_outcome_event=budget_outcome_trace_event
    memory_outcome=retrieval_outcome
    memory_outcome_event=memory_outcome_trace_event=retrieval_outcome_event
    evidence_outcome=citation_outcome
    evidence_outcome_event=evidence_outcome_trace_event=citation_outcome_event
    agent_state_checkpoint=state_checkpoint
    agent_state_checkpoint_event=agent_state_checkpoint_trace_event
    approval_trace approval_trace_event tool_registry validate_tool_registry tool_invocation_trace
    model_io_envelope=model_call_envelope=turn_envelope
    plan_node planning_graph validate_planning_graph planning_trace
    replay_record replay_fixture replay_http_record=replay_api_record replay_artifact_record
    replay_trace_event fixture_index validate_fixture_index
    provider_free_package_contract=package_contract validate_package_contract
    report_artifact_contract
"""
# The module `eval` exists only inside an `evaluate` block.
EVAL_NAMES = "case metric load_jsonl skip_if fail_if usage budget judge"


def groups(module, spellings):
    return [[f"{module}.{name}" for name in group.split("=")] for group in spellings.split()]


def camel_case(name):
    return re.sub("_(io|.)", lambda found: found[1].upper(), name)


PLAIN = [group for module, spellings in NAMES.items() for group in groups(module, spellings)]
CAMEL = groups("llm", IN_CAMEL_CASE)
EVAL = groups("eval", EVAL_NAMES)


def test_every_name_exists_and_is_the_same_as_its_aliases(leia):
    every = PLAIN + [[*group, *map(camel_case, group)] for group in CAMEL]
    checks = (
        f'if {name} == nil || {name} != {group[0]} {{ print("{name}") }}'
        for group in every
        for name in group
    )
    assert leia("\n".join(checks)) == ""


def test_every_name_of_eval_exists_in_an_evaluate_block(in_tmp_path):
    checks = "\n".join(f'assert(type({name}) == "function", "{name}")' for (name,) in EVAL)
    write({"names.leia": f'evaluate "names" {{\n{checks}\n}}\n'})
    leiac("evaluate", "names.leia")


@pytest.mark.parametrize("module", [*NAMES, "eval"])
def test_the_manual_names_every_helper(module):
    """In full, or as the start of a code span on a page that speaks of its module."""
    paths = (Path(__file__).parents[1] / "docs").glob("*.md")
    pages = (path.read_text(encoding="utf-8") for path in paths)
    manual = "\n".join(page for page in pages if re.search(rf"`{re.escape(module)}[.`]", page))
    in_full = re.findall(rf"\b{re.escape(module)}\.(\w+)", manual)
    documented = {*in_full, *re.findall(r"[ (\n]`(\w+)", manual)}
    parts = (name.rpartition(".") for group in PLAIN + CAMEL + EVAL for name in group)
    assert {member for owner, _, member in parts if owner == module} - documented == set()
