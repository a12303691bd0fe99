"""A tool's result, from the protocol's JSON to the value that a script and a model get."""

from binascii import a2b_base64
from typing import Any

from ..agents.values import failure
from ..values.convert import from_python
from ..values.errors import LeiaError
from ..values.file import File
from ..values.jsontext import dumps, loads
from ..values.results import Value


def value_of(result: dict[str, Any]) -> tuple[Value, Value]:
    """One part as it is, several texts joined, and anything else as a list."""
    parts = [*map(_part, result["content"])]
    if (data := result.get("structuredContent")) is not None:
        parts = _with_data(parts, data)
    elif all(type(part) is str for part in parts):
        parts = ["\n".join(parts)]
    try:
        return from_python(parts[0] if len(parts) == 1 else parts, null_fields=True), None
    except LeiaError as error:
        return None, failure("provider", f"the result cannot be read: {error}", may_have_run=True)


def error_text_of(result: dict[str, Any]) -> str:
    texts = [block["text"] for block in result["content"] if block["type"] == "text"]
    data = result.get("structuredContent")
    return "\n".join(texts) or ("the tool failed" if data is None else dumps(data))


def _with_data(parts: list[Any], data: Any) -> list[Any]:
    """Structured content takes the place of the texts that only repeat it."""
    texts = [part for part in parts if type(part) is str]
    others = [part for part in parts if type(part) is not str]
    # Old revisions allow only an object, so servers wrap any other value, and give it bare as text.
    if type(data) is dict and data.keys() == {"result"}:
        inner = data["result"]
        for items in [inner], inner:
            is_as_long = type(items) is list and len(items) == len(texts)
            if is_as_long and all(map(_repeats, texts, items)):
                return [inner, *others]
    return [data, *(part for part in parts if type(part) is not str or not _repeats(part, data))]


def _repeats(text: str, data: Any) -> bool:
    try:
        return bool(text == data or loads(text) == data)
    except ValueError:
        return False


def _part(block: dict[str, Any]) -> Any:
    match block:
        case {"type": "text", "text": text}:
            return text
        case {"type": "resource", "resource": {"blob": encoded} as resource}:
            return _file(encoded, resource)
        case {"type": "resource", "resource": resource}:
            return resource
        case {"data": encoded}:
            return _file(encoded, block)
    return block


def _file(encoded: str, block: dict[str, Any]) -> File | str:
    """The model is told of what it cannot be sent, so that it does not make that up."""
    uri = block.get("uri", "")
    try:
        return File(a2b_base64(encoded), name=uri.rpartition("/")[2])
    except ValueError as error:
        return f"[{block.get('mimeType', 'binary')} content left out: {error}]"
