"""Between the characters that Python counts and the bytes that Leia counts."""

from bisect import bisect_right
from functools import cached_property
from itertools import accumulate

from ..values.encoding import bytes_of, first_invalid, for_recent_strings
from ..values.text import from_bytes, to_bytes

# Unicode's white space. Python's own also has the four ASCII separators.
WHITE_SPACE = (
    " \t\n\r\v\f\x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000"
)

_STRIDE = 64


def span(size: int, first: int, last: int) -> slice:
    """Inclusive positions from 1, which count from the end if negative, as a Python slice."""
    start = first - 1 if first > 0 else max(size + first, 0) if first else 0
    return slice(start, last if last >= 0 else max(size + last + 1, 0))


def explode(text: str) -> str:
    """The text with one character for each byte. `mend` undoes it."""
    return to_bytes(text).decode("ascii", "surrogateescape")


class Layout:
    """Where the characters of one string start. Each look-up takes constant time."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def is_valid(self) -> bool:
        return first_invalid(self.text) is None

    @cached_property
    def exploded(self) -> str:
        return explode(self.text)

    @cached_property
    def _marks(self) -> list[int]:
        text = self.text
        sizes = (len(to_bytes(text[at : at + _STRIDE])) for at in range(0, len(text), _STRIDE))
        return list(accumulate(sizes, initial=0))

    def offset_of(self, index: int) -> int:
        """How many bytes come before the character at this index."""
        mark = index // _STRIDE
        return (mark and self._marks[mark]) + len(to_bytes(self.text[mark * _STRIDE : index]))

    def index_at(self, offset: int) -> int:
        """The index of the character that holds the byte at this offset."""
        if not offset:
            return 0
        data = bytes_of(self.text)
        if offset >= len(data):
            return len(self.text)
        mark = bisect_right(self._marks, offset) - 1
        # A character that is cut short decodes as up to three, so this may overshoot.
        index = mark * _STRIDE + len(from_bytes(data[self._marks[mark] : offset]))
        while 0x80 <= data[offset] < 0xC0 and self.offset_of(min(index, len(self.text))) > offset:
            index -= 1
        return index


layout_of = for_recent_strings(Layout)


def to_upper(text: str) -> str:
    """One character for one, where Python would turn `ß` into `SS`."""
    changed = text.upper()
    return changed if len(changed) == len(text) else "".join(map(_upper_character, text))


def _upper_character(character: str) -> str:
    for changed in (character.upper(), character.title()):
        if len(changed) == 1:
            return changed
    return character


def to_lower(text: str) -> str:
    """One character for one, and with no regard to its place in a word."""
    return text.replace("\u0130", "i").replace("\u03a3", "\u03c3").lower()
