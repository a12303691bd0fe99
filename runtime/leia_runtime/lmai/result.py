"""What a run of a script gives."""

from typing import Any, NamedTuple

from ..host import protocol

STUB_WARNING = (
    "[warning] the ECHO STUB answered — no real model provider is configured, "
    "so this run proves nothing."
)


class Usage(NamedTuple):
    """`calls` counts the replies, those to retries too. `providers` names who gave them."""

    calls: int = 0
    tokens: int = 0
    providers: tuple[str, ...] = ()
    stub: bool = False
    # The times that a shape was asked for again.
    retries: int = 0
    # None if that of any request is unknown.
    cost: float | None = 0.0
    cached_tokens: int = 0
    reasoning_tokens: int = 0
    latency_ms: int = 0
    # The times that a request was sent again after a failure.
    request_retries: int = 0
    models: tuple[str, ...] = ()

    def spending(self, used: protocol.Usage) -> "Usage":
        """With what a request was billed, whether or not it was answered."""
        return self._replace(
            tokens=self.tokens + used.input_tokens + used.output_tokens,
            cost=None if self.cost is None or used.cost is None else self.cost + used.cost,
            cached_tokens=self.cached_tokens + used.cached_tokens,
            reasoning_tokens=self.reasoning_tokens + used.reasoning_tokens,
            latency_ms=self.latency_ms + used.latency_ms,
            request_retries=self.request_retries + used.retries,
        )

    def with_reply(self, used: protocol.Usage, provider: str) -> "Usage":
        return self.spending(used)._replace(
            calls=self.calls + 1,
            providers=tuple(dict.fromkeys([*self.providers, provider])),
            stub=self.stub or provider == "stub",
            models=tuple(dict.fromkeys(filter(None, [*self.models, used.model]))),
        )

    def as_dict(self) -> dict[str, Any]:
        return self._asdict() | {"providers": list(self.providers), "models": list(self.models)}

    def __str__(self) -> str:
        no_cost = "(token counts only — the provider layer reports no cost)"
        return (
            f"--- usage --- calls={self.calls} tokens={self.tokens} retries={self.retries} "
            f"provider={','.join(self.providers) or 'none'} "
            + (f"cost={self.cost:.6f}" if self.cost else no_cost)
        )


class Result(NamedTuple):
    """`value` is what RETURN gave, and `output` is the text that PRINT and USAGE wrote."""

    value: Any
    output: str
    usage: Usage

    def as_dict(self) -> dict[str, Any]:
        """The result as plain JSON data."""
        return {"value": self.value, "output": self.output, "usage": self.usage.as_dict()}
