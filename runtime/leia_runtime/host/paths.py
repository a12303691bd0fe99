"""Confining a script's paths to the Host's `root`."""

import os

from .active import current_host
from .capabilities import require_within


def resolve_path(path: str) -> str:
    """The path to open: as given, or under the root. Raises PathEscapesRoot.

    A final link is checked but kept, so that it can be removed.
    """
    if (root := current_host().root) is None:
        return path
    joined = os.path.join(root, path)
    folder, name = os.path.split(joined)
    kept = os.path.normpath(os.path.join(os.path.realpath(folder), name))
    for place in (kept, os.path.realpath(joined)):
        require_within(root, place)
    return kept
