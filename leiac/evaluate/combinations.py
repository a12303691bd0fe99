"""The combinations of a `--matrix`, and the recording of each."""

import os
import re
from collections.abc import Mapping, Sequence
from itertools import product
from zlib import crc32

_LONGEST_NAME = 100


def combinations(matrix: Mapping[str, Sequence[str]]) -> list[dict[str, str]]:
    """The last name varies fastest. With no matrix there is one, which is empty."""
    return [dict(zip(matrix, values, strict=True)) for values in product(*matrix.values())]


def label_of(params: Mapping[str, str]) -> str:
    """The same in whatever order the flags were given."""
    return ",".join(f"{name}={params[name]}" for name in sorted(params))


def labelled(path: str, label: str) -> str:
    """`suite.records.json` becomes `suite.records.model=a.json`."""
    if not (path and label):
        return path
    # Some file systems ignore letter case. The checksum keeps altered labels apart.
    safe = re.sub(r"[^a-z0-9_.,=-]+", "-", label.lower())[:_LONGEST_NAME]
    if safe != label:
        safe += f"-{crc32(os.fsencode(label)):08x}"
    stem, suffix = os.path.splitext(path)
    return f"{stem}.{safe}{suffix or '.json'}"
