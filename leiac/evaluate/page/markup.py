"""Building HTML so that any plain string stays text."""

from collections.abc import Iterable
from html import escape
from typing import TypeAlias

from leia_runtime.tooling import visible

from .. import Fields
from ..scores.figures import number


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


def section(name: str, title: str, content: Iterable[Child], aside: str = "") -> Markup | None:
    """None if there is no content."""
    heading = tag("h2", title, tag("span.muted", aside) if aside else None)
    inner = Markup(_inner(content))
    return tag("section", heading, inner, id=name) if inner else None


def table(headings: Iterable[Child], rows: Iterable[Iterable[Child]]) -> Markup:
    body = (tag("tr", (tag("td", cell) for cell in row)) for row in rows)
    head = tag("thead", tag("tr", (tag("th", each) for each in headings)))
    return tag("div.card.scroll", tag("table", head, tag("tbody", body)))


def badge(word: str, tone: str = "") -> Markup:
    return tag(f"span.badge.{tone or word}", word)


def row_link(name: str, case_number: int, row_number: int) -> Markup:
    return tag("a.ref", name, href=f"#row-{case_number}-{row_number}", dir="auto")


def some(links: list[Markup], total: int, href: str) -> Markup:
    """The first links of a longer list, and one to the rest."""
    more = total - len(links)
    return tag("p.refs", links, tag("a.muted", f"and {more:,} more", href=href) if more else None)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def duration(milliseconds: float) -> str:
    return f"{milliseconds:.0f} ms" if milliseconds < 1000 else f"{milliseconds / 1000:,.1f} s"


def cost(usage: Fields) -> str:
    if not (usage.get("unpriced") or usage.get("cost_unknown")):
        return number(usage["cost"], 3)
    return f"over {number(usage['cost'], 3)}" if usage["cost"] else "unknown"


def share(part: float, whole: float) -> str:
    """A length for CSS, within the track whatever the numbers are."""
    ratio = part / whole if whole else 0
    return f"{100 * min(ratio, 1) if ratio > 0 else 0:.2f}%"
