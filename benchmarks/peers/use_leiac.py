"""leiac as a contestant in the peer benchmark, whose runner supplies the module `task`.

Build it first, in this folder: `leiac build jobs.leia --vendor`. It then needs only httpx, so the
size on disk that the benchmark reports leaves out the vendored runtime.
"""

from generated.jobs import extractor, researcher, storyteller

import task

REQUIRES = ["httpx"]

extract = extractor.invoke
extract_async = extractor.ainvoke
agent = researcher.with_options(tools=[task.lookup]).invoke


def stream(prompt: str) -> str:
    return "".join(storyteller.stream(prompt))
