"""Splitting a streamed body into its messages.

Everything works on bytes, because `str.splitlines` also splits at characters that JSON text may
hold raw, such as U+2028.
"""

import re
from collections.abc import Iterable, Iterator

_LINE_ENDS = (b"\n", b"\r")
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
# JSON escapes for the halves of a surrogate pair: one that ends a string, and one that starts one.
_FIRST_HALF = rb'(?i)(?<!\\)(?:\\\\)*+\\ud[89ab][\da-f]{2}(?=")'
_SECOND_HALF = rb'(?i)(?<!\\)"(\\ud[c-f][\da-f]{2})'
# Pings, empty pieces and pieces of other calls may come between the halves.
_MOST_HELD = 8


def _line_batches(chunks: Iterable[bytes]) -> Iterator[list[bytes]]:
    """The lines that each chunk completes, wherever the chunks were cut."""
    unfinished: list[bytes] = []
    after_return = False
    for chunk in filter(None, chunks):
        if after_return:
            chunk = chunk.removeprefix(b"\n")
        after_return = chunk[-1:] == b"\r"
        lines = chunk.splitlines()
        rest = lines.pop() if lines and not chunk.endswith(_LINE_ENDS) else None
        if unfinished and lines:
            lines[0] = b"".join([*unfinished, lines[0]])
            unfinished.clear()
        if rest:
            unfinished.append(rest)
        yield lines
    # Some servers leave out the last line end. A line that was cut off is no message.
    last = b"".join(unfinished)
    yield [last, b""] if last.endswith((b"}", b"]")) else [b""]


def json_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    for lines in _line_batches(chunks):
        yield from filter(bytes.strip, lines)


def event_data(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The data of each server-sent event. Other fields, and keep-alive comments, are skipped."""
    data: list[bytes] = []
    for lines in _line_batches(chunks):
        for line in lines:
            if line[:6] == b"data: ":
                data.append(line[6:])
            elif not line:
                if whole := b"\n".join(data).strip():
                    yield whole
                data.clear()
            else:
                field, _, value = line.removeprefix(_BYTE_ORDER_MARK).partition(b":")
                if field == b"data":
                    data.append(value.removeprefix(b" "))
                elif field == b"error":  # as older llama.cpp servers report one
                    yield b'{"error":%b}' % value


def whole_characters(messages: Iterable[bytes]) -> Iterator[bytes]:
    """The messages, with a character that was split between two moved into the first."""
    held: list[bytes] = []
    for message in messages:
        if held or b"\\ud" in message or b"\\uD" in message:
            held.append(message)
            while held and (_complete_first(held) or len(held) > _MOST_HELD):
                yield held.pop(0)
        else:
            yield message
    yield from held


def _complete_first(messages: list[bytes]) -> bool:
    """Give the first message any half that it lacks. False if that has yet to come."""
    if not re.search(_FIRST_HALF, messages[0]):
        return True
    for place, later in enumerate(messages[1:], 1):
        if second := re.search(_SECOND_HALF, later):
            both = rb"\g<0>" + second[1].replace(b"\\", rb"\\")
            messages[0] = re.sub(_FIRST_HALF, both, messages[0])
            messages[place] = later.replace(second[0], b'"')
            return True
    return False
