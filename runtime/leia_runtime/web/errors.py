"""Why a request got no whole reply."""


class WebError(Exception):
    """`summary` completes a sentence about the server. `detail` is the system's own wording."""

    def __init__(self, summary: str, detail: str = "", *, transient: bool = False) -> None:
        super().__init__(detail or summary)
        self.summary, self.detail, self.transient = summary, detail, transient


class TimedOut(WebError):
    """The time ran out, or the work was cancelled."""


class TooLarge(WebError):
    """The reply passed its size limit."""
