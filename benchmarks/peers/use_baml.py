"""BAML has no tool loop: a function returns the next step, and its caller takes it."""

from baml_client import async_client, sync_client

import task

extract = sync_client.b.Extractor
extract_async = async_client.b.Extractor


def agent(question: str) -> str:
    found: dict[str, str] = {}
    while hasattr(step := sync_client.b.Researcher(question, found), "key"):
        found[step.key] = task.lookup(step.key)
    return step.answer


def stream(prompt: str) -> str:
    reply = sync_client.b.stream.Storyteller(prompt)
    list(reply)  # It merges the pieces that arrive together, so there are only a few.
    return reply.get_final_response()
