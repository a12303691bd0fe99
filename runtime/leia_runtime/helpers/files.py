"""`llm.file`."""

from ..host.capabilities import require_capability
from ..host.paths import resolve_path
from ..lib.host_access import reason_of
from ..program.run import note_access
from ..values.arguments import bad_argument
from ..values.errors import LeiaError
from ..values.file import File
from ..values.results import Value
from ..values.table import Table, fields_of
from ..values.text import to_bytes


def file(source: Value = None, *_: Value) -> File:
    """It raises, since a nil in a message's list would leave the model to make the file up."""
    try:
        if type(source) is str:
            require_capability("file_read")
            note_access("read", place := resolve_path(source))
            return File(place)
        fields = fields_of(source) if isinstance(source, Table) else {}
        is_known = {"data"} <= fields.keys() <= {"data", "type", "name"}
        if not is_known or any(type(each) is not str for each in fields.values()):
            raise bad_argument("llm.file", 1, "a path or {data, type, name} of strings expected")
        return File(to_bytes(fields["data"]), fields.get("type"), fields.get("name", ""))
    except OSError as error:
        raise LeiaError(f"llm.file: open {source}: {reason_of(error)}") from None
    except ValueError as error:
        raise LeiaError(f"llm.file: {error}") from None
