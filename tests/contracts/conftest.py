import json

import pytest

PRELUDE = """
func emit(value) { print(json.encode(value)) }
func noop() { return nil, nil }
"""


@pytest.fixture
def emitted(leia):
    """Runs source, and gives as plain data each value that it passed to `emit`."""
    return lambda source: [json.loads(line) for line in leia(PRELUDE + source).splitlines()]


@pytest.fixture
def value_of(emitted):
    return lambda expression: emitted(f"value := {expression}\nemit(value)")[0]


@pytest.fixture
def faults_of(value_of):
    """The findings of a validation, each as its values in the order of these fields."""

    def faults(expression, *fields):
        gate = value_of(expression)
        assert gate["ok"] == (not gate["findings"])
        rows = [[finding.get(name) for name in ("kind", *fields)] for finding in gate["findings"]]
        return [": ".join(row) for row in rows]

    return faults
