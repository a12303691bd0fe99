"""The `dedent` tag. The parser applies it to a tagged string, so only `dialect.eval` loads this."""

import re
import textwrap

from ...values.results import Value
from ...values.table import Table
from .text import need_text


def dedented(text: str) -> str:
    """The text without its common indentation, first line break and last blank line."""
    inner = re.sub(r"\A[ \t]*\n|\n[ \t]*\Z", "", text.replace("\r\n", "\n"))
    return textwrap.dedent(inner)


def dedent(body: Value, options: Table) -> str:
    return dedented(need_text(body, "dedent"))
