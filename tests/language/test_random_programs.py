"""Compiled and interpreted runs agree. benchmarks/differential.py does this at scale."""

import re
from random import Random

from hypothesis import Phase, given, settings, strategies

from outcomes import outcome_of
from program_projects import random_project
from support import run_compiled, run_interpreted


@settings(max_examples=40, derandomize=True, deadline=None, database=None, phases=[Phase.generate])
@given(strategies.integers(0, 10**9))
def test_the_engines_agree(seed):
    program = random_project(Random(seed))
    assert outcome_of(run_compiled, program) == outcome_of(
        run_interpreted, program
    ), f"python benchmarks/differential.py --count 1 --first-seed {seed}"


def test_most_programs_are_valid_and_run_to_the_end():
    outcomes = [outcome_of(run_interpreted, random_project(Random(seed))) for seed in range(40)]
    assert not [each.error for each in outcomes if "CompileError" in (each.error or "")]
    assert sum(each.error is None for each in outcomes) > 25
    assert not any(re.search("(table|function): 0x", each.printed) for each in outcomes)
