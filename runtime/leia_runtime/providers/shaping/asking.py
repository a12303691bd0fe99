"""Asking a server for a shaped answer, and asking for less if it refuses."""

import re
from collections.abc import Callable, Hashable

from ...host.protocol import OnText, Request, Result
from ...values.errors import ProviderError
from .plan import BESIDE_TOOLS, JSON_MODE, SCHEMAS, Plan, plan_for
from .terms import Server

# Sends a request, with a line for its system text.
Send = Callable[[Request, str, OnText], Result]

# No protocol has a code for a refused schema, so a refusal is known by its words. It is believed
# only once the request has succeeded without the schema. Ollama's has status 500.
_REFUSING_STATUSES = (400, 422, 500, 501)
_ABOUT_FORMATS = r"(?i)response.?format|output_(config|format)|schema|grammar|mime.?type|json mode"
_ABOUT_TOOLS = r"(?i)\btools?\b|function.call"
_ABOUT_ONE_SCHEMA = r"(?i)invalid (json )?schema|\.schema|conversion|too \w+|exceed|maximum|recurs"
_MOST_REMEMBERED = 256

# What each model has refused, by its server's address and its name.
_refusals: dict[Hashable, frozenset[object]] = {}


def shaped_answer(
    request: Request, on_text: OnText, send: Send, server: Server, model: Hashable
) -> tuple[Result, list[str]]:
    """The answer, and the name of each thing that the model refused on the way to it."""
    known, found = _refusals.get(model, frozenset()), list[object]()
    while True:
        plan = plan_for(request, server, known.union(found))
        try:
            result = follow(plan, on_text, send)
            break
        except ProviderError as error:
            refusal = _refusal_in(error, plan)
            if refusal is None:
                raise
            found.append(refusal)
    if found:
        if len(_refusals) >= _MOST_REMEMBERED or len(known) >= _MOST_REMEMBERED:
            _refusals.clear()
        _refusals[model] = _refusals.get(model, frozenset()).union(found)
    return result, [each if type(each) is str else "a schema" for each in found]


def follow(plan: Plan, on_text: OnText, send: Send) -> Result:
    """Send a plan's request, and give the answer as if its schema had not been rewritten."""
    restorer = plan.restorer()
    if restorer is None:
        return send(plan.request, plan.line, on_text)

    def pass_on(text: str) -> None:
        if text:
            on_text(text)

    result = send(plan.request, plan.line, lambda piece: pass_on(restorer.feed(piece)))
    pass_on(restorer.rest())
    return result._replace(text=restorer.whole(result.text))


def _refusal_in(error: ProviderError, plan: Plan) -> object:
    complaint = str(error)
    if plan.shape is None or plan.request.response_format is None:
        return None
    if error.details.get("status") not in _REFUSING_STATUSES:
        return None
    if not re.search(_ABOUT_FORMATS, complaint):
        return None
    if plan.fit is None:
        return JSON_MODE
    if re.search(_ABOUT_ONE_SCHEMA, complaint):
        return plan.shape
    return BESIDE_TOOLS if plan.request.tools and re.search(_ABOUT_TOOLS, complaint) else SCHEMAS
