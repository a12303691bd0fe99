"""A source line under its number, as compile errors and run-time errors both show it."""

import re

_MAX_WIDTH = 120
# What a terminal would obey or XML refuses. Spaces, joiners and direction marks are part of text.
UNSAFE = r"[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202d\u202e\ud800-\udfff\ufffe\uffff]"


def excerpt(number: int, text: str, column: int = 0, width: int = 1) -> str:
    """The line, and carets from `column` (counted from 1) if one is given."""
    skipped = max(0, column - _MAX_WIDTH // 2) if len(text) > _MAX_WIDTH else 0
    text = text[skipped : skipped + _MAX_WIDTH]
    if column:  # An invisible character may be the very fault that the carets point at.
        text = "".join(each if each.isprintable() or each == "\t" else "?" for each in text)
    shown = re.sub(UNSAFE, "?", text)
    lines = [f"{number:>5} | {shown.expandtabs(4)}".rstrip()]
    if column:
        before = shown[: column - 1 - skipped]
        carets = "^" * max(1, min(width, len(shown) - len(before)))
        lines.append(f"      | {' ' * len(before.expandtabs(4))}{carets}")
    return "\n".join(lines)
