"""leiac, as `leiac build jobs.leia --vendor` leaves it."""

import task
from generated.jobs import extractor, researcher, storyteller

REQUIRES = ["httpx"]  # All that a deployment installs.

extract = extractor.invoke
extract_async = extractor.ainvoke
agent = researcher.with_options(tools=[task.lookup]).invoke


def stream(prompt: str) -> str:
    return "".join(storyteller.stream(prompt))
