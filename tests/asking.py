"""Sending requests straight through the boundary, for tests of the Host."""

from leia_runtime import Host, Message, Request, ScriptedProvider
from leia_runtime.boundary import send


def request(text, **fields):
    return Request(**{"model": "m", "messages": [Message("user", text)], **fields})


def ask(text, **fields):
    return send(request(text, **fields)).text


def echo(**settings):
    """A provider that answers with the last message in capitals."""
    return ScriptedProvider(otherwise=lambda asked: asked.messages[-1].text.upper(), **settings)


def record(path, *texts):
    with Host(provider=echo(), record=path):
        for text in texts:
            ask(text)
    return path
