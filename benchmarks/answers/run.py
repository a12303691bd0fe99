"""How often each library gets a usable and right order out of one real model, on its defaults.

LEIA_LLM_BASE_URL, LEIA_LLM_API_KEY and LEIA_LLM_MODEL name an OpenAI-compatible server. Run this
where leiac and ../requirements.txt are installed.
"""

import dataclasses
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Literal

import click
from messages import messages

HERE = Path(__file__).resolve().parent
TASK = "Extract the order from the customer's message."


def use_leiac(name):
    shutil.copy(HERE / "orders.leia", ".")
    subprocess.run(["leiac", "build", "orders.leia"], check=True, capture_output=True)
    agent = getattr(import_module("generated.orders"), name)

    def extract(text):
        run = agent.run(text)
        is_plain = isinstance(run.value, dict)
        return run.value if is_plain else dataclasses.asdict(run.value), run.usage.tokens

    return extract


def use_baml():
    from baml_py import Collector

    shutil.copytree(HERE / "baml_src", "baml_src")
    subprocess.run(["baml-cli", "generate"], check=True, capture_output=True)
    client = import_module("baml_client.sync_client").b

    def extract(text):
        collector = Collector()
        order = client.Extract(text, baml_options={"collector": collector})
        return order.model_dump(), collector.usage.input_tokens + collector.usage.output_tokens

    return extract


def use_pydantic_ai():
    from pydantic import BaseModel, Field
    from pydantic_ai import Agent, NativeOutput
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    class Customer(BaseModel):
        name: str = Field(description="The customer's full name")
        city: str = Field(description="The city to deliver to")

    class Line(BaseModel):
        product: str = Field(description="What is ordered, without the number")
        quantity: int

    class Order(BaseModel):
        customer: Customer
        lines: list[Line]
        payment: Literal["card", "cash", "invoice"]

    url, key = os.environ["LEIA_LLM_BASE_URL"], os.environ["LEIA_LLM_API_KEY"]
    provider = OpenAIProvider(base_url=url, api_key=key)
    model = OpenAIChatModel(os.environ["LEIA_LLM_MODEL"], provider=provider)
    agent = Agent(model, instructions=TASK, output_type=NativeOutput(Order))

    def extract(text):
        result = agent.run_sync(text)
        return result.output.model_dump(), result.usage.total_tokens

    return extract


CONTESTANTS = {
    **{
        f"leiac-{form}": partial(use_leiac, f"by_{form}") for form in ("shape", "schema", "example")
    },
    "pydantic-ai": use_pydantic_ai,
    "baml": use_baml,
}


def fields(data, path=""):
    """Each value by its path, without regard to letter case or a plural's "s"."""
    if not isinstance(data, (dict, list)):
        return {path: str(data).strip().lower().removesuffix("s")}
    members = data.items() if isinstance(data, dict) else enumerate(data)
    return {at: leaf for key, each in members for at, leaf in fields(each, f"{path}.{key}").items()}


def score(extract, rows):
    """A failed call gets no field right. A field that the answer adds counts as a wrong one."""
    right = total = 0
    tokens = []
    for text, order in rows:
        wanted, given = fields(order), {}
        try:
            answer, used = extract(text)
        except Exception as error:
            print(f"  {type(error).__name__}: {str(error).splitlines()[0][:100]}", file=sys.stderr)
        else:
            given = fields(answer)
            tokens.append(used)
        right += len(wanted.items() & given.items())
        total += len(wanted | given)
    return len(tokens) / len(rows), right / total, sum(tokens) / max(1, len(tokens))


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(CONTESTANTS)))
@click.option("--rows", default=20, show_default=True, help="How many messages.")
@click.option("--seed", default=1, show_default=True, help="Another seed gives other messages.")
def main(names, rows, seed):
    os.environ.update(BAML_LOG="off", DO_NOT_TRACK="1", PYDANTIC_AI_NO_VERSION_CHECK="1")
    print("| Library | Usable answers | Fields right | Tokens a usable answer |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        sys.path.insert(0, folder)
        for name in names or CONTESTANTS:
            usable, right, tokens = score(CONTESTANTS[name](), messages(rows, seed))
            print(f"| {name} | {usable:.0%} | {right:.0%} | {tokens:.0f} |", flush=True)


if __name__ == "__main__":
    main()
