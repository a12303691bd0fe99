"""An exported function takes any arguments, and is still plain Python for the usual ones."""

import subprocess
import sys

import pytest

from emitted import imported, python_of
from leia_runtime import LeiaError, from_python

TOTAL = "func total(n) {\n sum := 0\n for i := 1; i <= n; i++ { sum += i * n }\n return sum\n}\n"
OF_LIST = "func total(xs) { sum := 0; for _, x := range xs { sum += x }; return sum }\n"
EXPORT = "return {total: total}"


@pytest.mark.parametrize("own_call", ["", "print(total(3))\n"])
def test_a_test_at_entry_picks_the_version(own_call):
    source = TOTAL + own_call + EXPORT
    assert "if type(n) is int:" in python_of(source)
    assert "+= i * n" in python_of(source)
    total = imported(source).total
    assert (total(3), total(2.5)) == (18, 7.5)
    with pytest.raises(LeiaError, match="attempt to compare number with boolean"):
        total(True)


def test_the_files_own_tables_stay_lists():
    source = OF_LIST + "print(total([1, 2]))\n" + EXPORT
    assert "_total__typed([1, 2])" in python_of(source)
    assert imported(source).total(from_python([1, "2"])) == 3


def test_a_field_of_the_returned_table_has_a_twin():
    source = "M := {}\nM.total = " + TOTAL.replace(" total", "") + "return M"
    assert "+= i * n" in python_of(source)
    assert imported(source).total(3) == 18


def test_a_twin_is_private():
    assert imported(TOTAL).__all__ == ["total"]


@pytest.mark.parametrize(
    "source",
    ["func total(n) { return n + 1 }\nprint(total(1))\n", OF_LIST],
    ids=["no loop", "nothing learned"],
)
def test_no_twin_where_it_would_not_pay(source):
    assert "__typed" not in python_of(source + EXPORT)


def test_a_stack_shows_one_call_under_the_sources_name(tmp_path):
    path = tmp_path / "total.leia"
    path.write_text(TOTAL.replace("i * n", "n % (i - 2)") + "m := [total]\ntype(m)\nm[1](3)\n")
    assert "__typed" in python_of(path.read_text())
    command = [sys.executable, "-c", "from leiac.cli import main; main()", "run", path.name]
    errors = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr
    assert errors.endswith("stack:\n  total.leia:3 in total\n  total.leia:8\n")


METER = """Meter := {step: 1}
Meter.__index = Meter
func newMeter() { return setmetatable({used: 0}, Meter) }
Meter.spend = func(self) { self.used += self.step; return self.used }
func widen() { Meter.step = 5 }
meter := newMeter()
"""
OWN_LOOP = "for i := 1; i <= 2; i++ { print(meter:spend()) }\n"


def test_the_files_own_instances_are_pythons(capsys):
    source = METER + OWN_LOOP + "return {Meter: Meter, newMeter: newMeter}"
    assert "meter.spend()" in python_of(source)
    exports = imported(source).main()
    assert capsys.readouterr().out == "1\n2\n"
    exports.Meter.step = 10
    made = exports.newMeter()
    assert made.spend(made) == 10


def test_an_instance_that_outlives_the_file_sees_its_class_change():
    source = METER + OWN_LOOP + "return {Meter: Meter, spend: func() { return meter:spend() }}"
    exports = imported(source).main()
    exports.Meter.step = 10
    assert exports.spend() == 12


@pytest.mark.parametrize("change", ["Meter.step = 5", "widen()", "xpcall(widen, print)"])
def test_a_class_that_its_file_changes_is_one_class(change, capsys):
    source = f"{METER}print(0)\n{change}\n{OWN_LOOP}return {{Meter: Meter, widen: widen}}"
    assert imported(source).main().Meter.step == 5
    assert capsys.readouterr().out == "0\n5\n10\n"


@pytest.mark.parametrize(
    ("before", "found"),
    [
        ("", "Meter.twice"),
        ("kept := Meter.twice\n", "func(f) { return f == kept }"),
        ("kept := [meter.twice]\n", "func(f) { return f == kept[1] }"),
    ],
    ids=["returned", "captured", "through an instance"],
)
def test_a_method_that_outlives_the_file_is_the_exported_one(before, found):
    defined = METER.replace("func widen", "Meter.twice = func(x) { return 2 * x }\nfunc widen")
    source = f"{defined}{OWN_LOOP}{before}return {{Meter: Meter, found: {found}}}"
    exports = imported(source).main()
    twice = exports.Meter.twice
    assert exports.found(twice) if before else exports.found is twice
