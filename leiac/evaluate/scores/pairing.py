"""Matching the rows of two runs, and telling how the matched ones changed."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

from leia_runtime.tooling import dumps

from .. import Fields
from .intervals import difference, interval
from .metrics import Key, reported
from .rows import Row


class Pairing:
    """Rows match by block and id. Where an id repeats they match by input too, or not at all."""

    def __init__(self, old: Sequence[Row], new: Sequence[Row]) -> None:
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
        self._changes: dict[Key, list[float]] = defaultdict(list)
        for pair in self.pairs:
            for key, change in _changes(*pair):
                self._changes[key].append(change)

    def _match_by_input(self, old: list[Row], new: list[Row]) -> None:
        for before, after in _groups(old, new, lambda row: dumps(row.fields["input"])):
            if len(before) == len(after) == 1 and after[0].fields["input"] is not None:
                self.pairs.append((before[0], after[0]))
            else:
                self._ambiguous += after

    def interval(self, key: Key) -> Fields | None:
        return interval(self._changes[key], is_rate=key[1] == "bool")

    def rows(self) -> Fields:
        moved: dict[str, list[Fields]] = {"newly_failing": [], "newly_passing": [], "changed": []}
        signs = []
        for old, new in self.pairs:
            before, after = old.verdict, new.verdict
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


def _groups(
    old: Iterable[Row], new: Iterable[Row], key: Callable[[Row], Hashable]
) -> Iterable[tuple[list[Row], list[Row]]]:
    groups: dict[Hashable, tuple[list[Row], list[Row]]] = defaultdict(lambda: ([], []))
    for side, rows in enumerate((old, new)):
        for row in rows:
            groups[key(row)][side].append(row)
    return groups.values()


def _changes(old: Row, new: Row) -> Iterator[tuple[Key, float]]:
    """A row that raised before a boolean metric has it false."""
    before, after = _values(old), _values(new)
    for key in before | after:
        sides = ((old, before), (new, after))
        if all(key in values or (row.raised and key[1] == "bool") for row, values in sides):
            yield key, difference(before.get(key, 0), after.get(key, 0))


def _values(row: Row) -> dict[Key, float]:
    """The mean of each metric, as a row may note one several times."""
    noted: dict[Key, list[float]] = defaultdict(list)
    for key, value in reported(row):
        if key[1] in ("bool", "number"):
            noted[key].append(value)
    return {key: sum(values) / len(values) for key, values in noted.items()}
