"""Filters that take from a reply's text what is not its answer, however it is split into pieces."""

import re
from collections.abc import Sequence

_THINKING_TAGS = {"<think>": "</think>", "[THINK]": "[/THINK]", "◁think▷": "◁/think▷"}
# How reasoning ends when the chat template, and not the model, wrote its opening tag.
_BARE_CLOSING = "\n</think>\n\n"


class ThinkingFilter:
    """Drops the reasoning that a reply starts with, if the server left it in the text."""

    def __init__(self) -> None:
        self.is_done = False  # The answer has begun, so the rest needs no filter.
        self.closing = ""  # the tag that will end the reasoning, while inside it
        self._has_thought = False
        self._blanks: list[str] = []
        self._held = ""

    def feed(self, piece: str) -> str:
        first = piece[:1]
        if not self._blanks and (first.isalnum() or first == "{"):  # as nearly every answer starts
            self.is_done = True
            return piece
        text, self._held = self._held + piece, ""
        while text:
            if self.closing:
                end = text.find(self.closing)
                if end < 0:
                    self._held = text[-len(self.closing) :]
                    return ""
                text, self.closing = text[end + len(self.closing) :], ""
                continue
            start = text.lstrip()
            self._blanks.append(text[: len(text) - len(start)])
            opening = next(filter(start.startswith, _THINKING_TAGS), None)
            if opening is None:
                self._held = start
                self.is_done = not any(tag.startswith(start) for tag in _THINKING_TAGS)
                return self.rest() if self.is_done else ""
            text, self.closing = start[len(opening) :], _THINKING_TAGS[opening]
            self._has_thought = True
        return ""

    def rest(self) -> str:
        """What was held back in case it began a tag."""
        blanks = "" if self._has_thought else "".join(self._blanks)
        text = "" if self.closing else blanks + self._held
        self._blanks, self._held = [], ""
        return text


def without_thinking(text: str) -> tuple[str, bool]:
    """The answer in a whole reply, and whether the reply got past its reasoning."""
    thinking = ThinkingFilter()
    return after_unopened_thinking(thinking.feed(text) + thinking.rest()), not thinking.closing


def after_unopened_thinking(text: str) -> str:
    """Such reasoning is known only at its end, so this cannot be done to a stream."""
    thinking, closing, answer = text.partition(_BARE_CLOSING)
    return answer.lstrip() if closing and "<think>" not in thinking else text


class StopFilter:
    """Ends the text before the first stop sequence, for a model that cannot be given them."""

    def __init__(self, sequences: Sequence[str]) -> None:
        self.has_stopped = False
        self._pattern = re.compile("|".join(map(re.escape, sequences)))
        self._longest = max(map(len, sequences))
        self._held = ""

    def feed(self, piece: str, is_last: bool = False) -> str:
        if self.has_stopped:
            return ""
        text = self._held + piece
        # A sequence that starts before this place lies wholly within the text.
        settled = len(text) if is_last else max(0, len(text) - self._longest + 1)
        if (found := self._pattern.search(text)) and found.start() < settled:
            self.has_stopped, settled = True, found.start()
        self._held = text[settled:]
        return text[:settled]
