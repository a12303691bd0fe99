"""A support chat over HTTP. Its answers are server-sent events."""

import json
import logging
import os
from collections.abc import AsyncIterable, AsyncIterator
from functools import partial
from pathlib import Path
from typing import Annotated

from fastapi import Body, Depends, FastAPI, Header, HTTPException
from fastapi.responses import FileResponse, StreamingResponse

from billing import Billing
from generated import Event, LeiaError
from generated.support import support
from storage import Approvals, Conversations, Database, History, Turn

database = Database(os.environ.get("SUPPORT_DATABASE", "support.db"))
conversations = Conversations(database)
agent = support.with_options(store=Approvals(database), pause_ttl=24 * 3600, budget_time=300)
app = FastAPI()


def current_user(x_user: Annotated[str, Header(min_length=1)]) -> str:
    """Believes the header. Put your own login here."""
    return x_user


User = Annotated[str, Depends(current_user)]


def billing_of(user: User) -> Billing:
    billing = Billing(database, user)
    billing.add_sample_orders()
    return billing


UsersBilling = Annotated[Billing, Depends(billing_of)]


@app.post("/chat")
def chat(
    message: Annotated[str, Body(embed=True, min_length=1)], user: User, billing: UsersBilling
) -> StreamingResponse:
    turn, history = conversations.begin_turn(user)
    bound = agent.bind(list_orders=billing.list_orders, refund=billing.refund).with_options(
        history=history, on_history=partial(conversations.save, turn), pause_data=turn._asdict()
    )
    return server_sent(bound.aevents(message))


@app.post("/approvals/{token}")
def decide(
    token: str, ok: Annotated[bool, Body(embed=True)], user: User, billing: UsersBilling
) -> StreamingResponse:
    try:
        turn = Turn(**agent.pending(token).data)
        if turn.user != user:
            raise HTTPException(404)
        agent.reopen(token, idle=600)  # A process may have been killed while it resumed this.
    except LeiaError as error:
        raise HTTPException(503 if error.kind == "store" else 404) from error
    bound = agent.bind(list_orders=billing.list_orders, refund=billing.refund).with_options(
        on_history=partial(conversations.save, turn)
    )
    return server_sent(bound.after(token, ok).aevents())


@app.get("/history")
def history(user: User) -> History:
    return [
        {"role": message["role"], "text": message["text"]}
        for message in conversations.history(user)
        if message["role"] in ("user", "assistant") and message.get("text")
    ]


@app.get("/")
def page() -> FileResponse:
    return FileResponse(Path(__file__).with_name("index.html"))


def server_sent(events: AsyncIterable[Event]) -> StreamingResponse:
    async def lines() -> AsyncIterator[str]:
        try:
            async for event in events:
                yield f"data: {event.to_json()}\n\n"
        except LeiaError as error:
            logging.exception("the agent failed")
            yield f"data: {json.dumps({'type': 'error', 'kind': error.kind})}\n\n"

    return StreamingResponse(lines(), media_type="text/event-stream")
