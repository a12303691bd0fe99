"""leiac as a contestant in the peer benchmark, whose runner supplies the module `task`.

Build it first, in this folder: `leiac build jobs.leia -o generated`.
"""

import task
from generated.jobs import extractor, researcher, storyteller

REQUIRES = ["leiac"]

extract = extractor.invoke
extract_async = extractor.ainvoke
agent = researcher.with_options(tools=[task.lookup]).invoke


def stream(prompt: str) -> str:
    return "".join(storyteller.stream(prompt))
