"""Building HTML so that any plain string stays text."""

from collections.abc import Iterable
from html import escape
from typing import TypeAlias

from ..problems import visible


class Markup(str):
    """Only `tag` makes one, so nothing else goes into a page unescaped."""


Child: TypeAlias = "str | None | Iterable[Child]"


def tag(selector: str, *children: Child, **attributes: str) -> Markup:
    """`selector` is an element's name and its classes, as in "div.card.bad"."""
    name, *classes = selector.split(".")
    if classes:
        attributes["class"] = " ".join(classes)
    written = "".join(f' {key}="{escape(visible(value))}"' for key, value in attributes.items())
    return Markup(f"<{name}{written}>{_inner(children)}</{name}>")


def _inner(child: Child) -> str:
    if isinstance(child, str):
        return child if isinstance(child, Markup) else escape(visible(child), quote=False)
    return "".join(map(_inner, child or ()))


def table(headings: Iterable[str], rows: Iterable[Iterable[Child]]) -> Markup:
    body = (tag("tr", (tag("td", cell) for cell in row)) for row in rows)
    head = tag("thead", tag("tr", (tag("th", each) for each in headings)))
    return tag("div.scroll", tag("table", head, tag("tbody", body)))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def duration(milliseconds: float) -> str:
    return f"{milliseconds:.0f} ms" if milliseconds < 1000 else f"{milliseconds / 1000:,.1f} s"


def percent(part: float, whole: float) -> str:
    """A length for CSS, within the track whatever the numbers are."""
    share = part / whole if whole else 0
    return f"{100 * min(share, 1) if share > 0 else 0:.1f}%"
