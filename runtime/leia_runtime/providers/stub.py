"""The echo stub, which answers only on request."""

from ..host.protocol import OnText, Request, Result
from .conversation import message_text


class EchoStub:
    """Hands back the last user message, at no cost in tokens."""

    is_simulated = True
    takes_files = True

    def turn(self, request: Request, on_text: OnText) -> Result:
        asked = [message for message in request.messages if message.role in ("", "user")]
        return Result(text=message_text(asked[-1]) if asked else "", reason="stub")
