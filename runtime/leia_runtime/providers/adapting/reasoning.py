"""The reasoning in a chat completion, kept in the form in which its server wants it back."""

from typing import Any

from ..conversation import Json

# Each server reads the name that it writes.
_TEXT_FIELDS = ("reasoning_content", "reasoning")
_FIELDS = frozenset([*_TEXT_FIELDS, "reasoning_details"])
_DETAIL_TEXTS = {"reasoning.text": "text", "reasoning.summary": "summary"}


def holds_reasoning(delta: Json) -> bool:
    return not _FIELDS.isdisjoint(delta) or type(delta.get("content")) is list


def reasoning_fields(deltas: list[Json], text: str, is_streamed: bool) -> Json:
    """The fields of the assistant's message, from the deltas that hold reasoning."""
    fields: Json = {"content": text} if text else {}
    if not deltas:
        return fields
    for name in _TEXT_FIELDS:
        if pieces := [delta[name] for delta in deltas if type(delta.get(name)) is str]:
            fields[name] = "".join(pieces)
    if details := [each for delta in deltas for each in delta.get("reasoning_details") or ()]:
        fields["reasoning_details"] = _merged(details) if is_streamed else details
    if thinking := _thinking_in_parts(deltas):
        thought = {"type": "thinking", "thinking": [{"type": "text", "text": thinking}]}
        fields["content"] = [thought, {"type": "text", "text": text}] if text else [thought]
    return fields


def _merged(fragments: list[Json]) -> list[Json]:
    """OpenRouter streams a block in fragments, but the signature in the last is of the whole."""
    blocks: list[tuple[Json, list[str]]] = []
    latest: dict[Any, tuple[Json, list[str]]] = {}
    for fragment in fragments:
        field = _DETAIL_TEXTS.get(fragment.get("type", ""))
        key = fragment.get("type"), fragment.get("index")
        if not (field and key in latest and _continues(latest[key][0], fragment, field)):
            latest[key] = dict(fragment), []
            blocks.append(latest[key])
        block, pieces = latest[key]
        block.update({name: value for name, value in fragment.items() if value})
        if field and fragment.get(field):
            pieces.append(fragment[field])
    for block, pieces in blocks:
        if pieces:
            block[_DETAIL_TEXTS[block["type"]]] = "".join(pieces)
    return [block for block, _ in blocks]


def _continues(block: Json, fragment: Json, field: str) -> bool:
    """Some models give every block the index 0."""
    if block.get("id") and fragment.get("id") and block["id"] != fragment["id"]:
        return False
    return not (block.get("signature") and fragment.get(field))


def _thinking_in_parts(deltas: list[Json]) -> str:
    """Mistral's `content` is a list when it holds reasoning."""
    lists = [delta["content"] for delta in deltas if type(delta.get("content")) is list]
    thoughts = [part.get("thinking") for parts in lists for part in parts]
    chunks = [chunk for thought in thoughts if type(thought) is list for chunk in thought]
    return "".join(chunk.get("text", "") for chunk in chunks)
