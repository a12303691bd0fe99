"""`python tools.py record FILE`, or `replay`: a Python tool that has `Args:` and raises."""

import sys

from leia_runtime import Host, ScriptedProvider, define_agent


def stock(item: str, warehouse: int = 1) -> int:
    """How many units are in stock.

    Args:
        item: What to count.
        warehouse: Where to look.
    """
    return {"tea": 12}[item]


calls = [ScriptedProvider.call("stock", item=item) for item in ("gin", "tea")]
with Host(provider=ScriptedProvider(*calls, "Twelve."), **{sys.argv[1]: sys.argv[2]}):
    print(define_agent(name="clerk").with_options(tools=[stock]).invoke("How much is there?"))
