"""Scripted replies, and what a scripted provider was sent."""

from leia_runtime import Result, ScriptedProvider, Usage

call = ScriptedProvider.call


def texts(request):
    return [message.text for message in request.messages]


def costing(text, tokens):
    return Result(text=text, usage=Usage(tokens, 0))


def cut_off(text="Half a", calls=()):
    return Result("stop", text, calls, "length")


def rows(printed):
    """Printed lines, with spaces in place of tabs."""
    return printed.replace("\t", " ").splitlines()
