"""Files in JSON data that is kept for later: a snapshot, or a message of a Run's history.

Their bytes are listed apart, each with the places that held it. A mark in such a place would be
simpler, but a model could write one too.
"""

from typing import Any

from ..values.file import File, facts_of, replace_files
from ..values.table import Table
from .messages import ATTACHMENTS
from .values import data_of, invalid


def detached(record: Table) -> Any:
    files: list[File] = []
    data = data_of(record, files=files)
    places: dict[File, list[Any]] = {file: [] for file in files}
    if not places:
        return data

    def described(file: File, path: list[Any]) -> dict[str, Any]:
        places[file].append(path)
        return facts_of(file)

    data = replace_files(data, described)
    kept = [{"name": f.name, "at": at, "base64": f._base64.decode()} for f, at in places.items()]
    return data | {ATTACHMENTS: kept}


def attached(data: Any) -> Any:
    """What `detached` gave, with each File in its places again. Raises ModelError."""
    if not (isinstance(data, dict) and ATTACHMENTS in data):
        return data
    from binascii import a2b_base64
    from copy import deepcopy

    data = deepcopy({**data})
    try:
        for kept in data.pop(ATTACHMENTS):
            file = File(a2b_base64(kept["base64"]), name=kept["name"])
            for *path, last in kept["at"]:
                holder = data
                for key in path:
                    holder = holder[key]
                if holder[last] != facts_of(file):
                    raise ValueError(f"{file.name} has been changed or moved")
                holder[last] = file
    except (LookupError, TypeError, ValueError) as error:
        raise invalid(f"malformed leia_files: {error}") from None
    return data
