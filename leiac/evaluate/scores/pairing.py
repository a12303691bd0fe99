"""Matching the rows of two runs, and telling how the matched ones changed."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

from leia_runtime.tooling import dumps

from .. import Fields
from .intervals import difference, interval
from .metrics import Key, expected_metrics, reported
from .rows import Row


class Pairing:
    """Rows match by block and id. Where an id repeats they match by input too, or not at all."""

    def __init__(self, old: Sequence[Row], new: Sequence[Row]) -> None:
        self._sides = old, new
        self.pairs: list[tuple[Row, Row]] = []
        self._added: list[Row] = []
        self._removed: list[Row] = []
        self._ambiguous: list[Row] = []
        # A baseline may list nested rows without their parents.
        depth = slice(0 if any(len(row.path) > 1 for row in old) else -1, None)
        for before, after in _groups(old, new, lambda row: (row.block, row.path[depth])):
            if not (before and after):
                self._removed += before
                self._added += after
            elif len(before) == len(after) == 1:
                self.pairs.append((before[0], after[0]))
            else:
                self._match_by_input(before, after)
        self.pairs.sort(key=lambda pair: (pair[1].case_number, pair[1].number))
        scored = [{row.block for row in rows if _has_boolean(row)} for rows in (old, new)]
        self.pairs = [(_beside(a, b, scored[0]), _beside(b, a, scored[1])) for a, b in self.pairs]
        self._changes: dict[Key, list[float]] = defaultdict(list)
        expected = expected_metrics([*old, *new])
        for first, second in self.pairs:
            for key, change in _changes(first, second, expected[second.block, len(second.path)]):
                self._changes[key].append(change)

    def _match_by_input(self, old: list[Row], new: list[Row]) -> None:
        for before, after in _groups(old, new, lambda row: dumps(row.fields["input"])):
            if len(before) == len(after) == 1 and after[0].fields["input"] is not None:
                self.pairs.append((before[0], after[0]))
            else:
                self._ambiguous += after

    def to_summarise(self) -> tuple[list[Row], list[Row]]:
        """Each run's rows, with those that it never reached in place of the one that raised."""
        matched = {id(row.fields): row for pair in self.pairs for row in pair}
        old, new = (
            [matched.get(id(row.fields)) or row._replace(gave_up=False) for row in rows]
            for rows in self._sides
        )
        return _with_lost(old, self._added), _with_lost(new, self._removed)

    def interval(self, key: Key) -> Fields | None:
        return interval(self._changes[key], is_rate=key[1] == "bool")

    def rows(self) -> Fields:
        moved: dict[str, list[Fields]] = {"newly_failing": [], "newly_passing": [], "changed": []}
        signs = []
        for old, new in self.pairs:
            before, after = ("unscored" if row.gave_up else row.verdict for row in (old, new))
            if not (old.counts or new.counts):
                continue
            sign = 0
            if "skipped" not in (before, after):
                signs.append(sign := (after == "passed") - (before == "passed"))
            names = [key[0] for key, change in _changes(old, new) if change and key[1] == "bool"]
            if names or before != after:
                entry = new.reference() | {"before": before, "after": after, "metrics": names}
                moved[("changed", "newly_passing", "newly_failing")[sign]].append(entry)
        unmatched = {"added": self._added, "removed": self._removed, "ambiguous": self._ambiguous}
        return {
            "paired": len(signs),
            "interval": interval(signs, is_rate=True),
            **moved,
            **{
                name: [row.reference() for row in rows if row.counts]
                for name, rows in unmatched.items()
            },
        }


def _has_boolean(row: Row) -> bool:
    return any(key[1] == "bool" for key, _ in reported(row))


def _beside(row: Row, other: Row, scored: set[Hashable]) -> Row:
    """A row gave up if it has no boolean, though its match has one and so has its own block.

    Its steps cannot tell, since a baseline is read without them.
    """
    is_silent = row.verdict == "passed" and row.block in scored and not _has_boolean(row)
    return row._replace(gave_up=is_silent and _has_boolean(other))


def _with_lost(rows: list[Row], unmatched: list[Row]) -> list[Row]:
    """`unmatched` are the other run's. Those under a block or a row that raised here are lost."""
    raisers = {(row.block, row.path): row for row in rows if row.raised}
    lost, replaced = [], set()
    for row in unmatched:
        above = ((row.block, row.path[:depth]) for depth in range(len(row.path)))
        if (place := next(filter(raisers.__contains__, above), None)) and any(reported(row)):
            lost.append(row._replace(fields=row.fields | {"metrics": []}, gave_up=True))
            replaced.add(id(raisers[place]))
    return [row for row in rows if id(row) not in replaced or row.fields["metrics"]] + lost


def _groups(
    old: Iterable[Row], new: Iterable[Row], key: Callable[[Row], Hashable]
) -> Iterable[tuple[list[Row], list[Row]]]:
    groups: dict[Hashable, tuple[list[Row], list[Row]]] = defaultdict(lambda: ([], []))
    for side, rows in enumerate((old, new)):
        for row in rows:
            groups[key(row)][side].append(row)
    return groups.values()


def _changes(old: Row, new: Row, expected: Iterable[Key] = ()) -> Iterator[tuple[Key, float]]:
    """A row that was cut short before a boolean metric has it false, in both runs if need be."""
    before, after = _values(old), _values(new)
    for key in dict.fromkeys([*before, *after, *expected]):
        sides = ((old, before), (new, after))
        if all(key in values or (row.is_cut_short and key[1] == "bool") for row, values in sides):
            yield key, difference(before.get(key, 0), after.get(key, 0))


def _values(row: Row) -> dict[Key, float]:
    """The mean of each metric, as a row may note one several times."""
    noted: dict[Key, list[float]] = defaultdict(list)
    for key, value in reported(row):
        if key[1] in ("bool", "number"):
            noted[key].append(value)
    return {key: sum(values) / len(values) for key, values in noted.items()}
