"""The variables of an lmai script that always hold a text, or always a whole number."""

from .plan import Plan


def known_values(plan: Plan) -> dict[str, type]:
    """An input may be anything or missing, and an ASK with a shape may give any document."""
    given = [(name, type(value)) for name, value in plan.constants.items()]
    given += [(ask.target.text, object if ask.shape else str) for ask in plan.asks]
    given += [(name, object) for name in plan.inputs]
    known: dict[str, type] = {}
    for name, kind in given:
        known[name] = kind if known.get(name, kind) is kind else object
    return {name: kind for name, kind in known.items() if kind in (str, int)}
