"""Which named values a recording takes for credentials, in a request and in its outcome alike.

To mask an ordinary value would hide a change in it, and spoil it for a replay. So where a name
leaves doubt, as `key` does, the value decides.
"""

import re
from collections.abc import Iterable, Iterator

from .secrets import is_secret_name

# In place of a credential. No quoting or escaping changes it, so a program can pass it on.
REDACTED = "REDACTED"

# These three are for a name in snake case.
_ORDINARY = (
    r"(?:^|_)(?:(?:page|pagination|next|prev|previous|continuation|cursor|sync|eos|bos|pad|unk)"
    r"_?token|(?:idempotency|public)_?key|id|name|url|uri|at|type|path|file|policy|length)$"
)
_CERTAIN = (
    r"passw|passphrase|(?:.token|secret|authorization|credentials?|cookie"
    r"|(?:api|access|private|secret)_?key)$"
)
_LIKELY = r"(?:^|_)(?:token|pass|auth|jwt|sig)$"
_WORD_OR_NUMBER = r"\W*+(?:[^\W\d_]{0,11}|\d{1,11})\W*"
# One long word, but not a path or a file's name.
_LIKE_A_KEY = r"(?![/.~]|.*\.[a-z]{2,4}$)(?=.*\d|.{24})[\w+/=.~%-]{12,}"


def is_credential(name: str, value: str) -> bool:
    if not is_secret_name(name):
        return False
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|\W+", "_", name).strip("_").lower()
    if re.search(_ORDINARY, name):
        return False
    if value == REDACTED or re.search(_CERTAIN, name):
        return True
    if re.search(_LIKELY, name):
        return not re.fullmatch(_WORD_OR_NUMBER, value)
    return bool(re.fullmatch(_LIKE_A_KEY, value))


def named_credentials(text: str, name: str, value: str) -> Iterator[tuple[int, int]]:
    """Where each begins and ends. The pattern `name` has one group, and `value` follows it."""
    done, values = 0, re.compile(value)
    for named in re.finditer(name, text):
        if named.start() >= done and is_secret_name(named[1]):
            found = values.match(text, named.end())
            if found and is_credential(named[1], found[0].strip("'\"")):
                yield found.span()
                done = found.end()


def redacted(text: str, spans: Iterable[tuple[int, int]]) -> str:
    pieces: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += text[done:start], REDACTED
        done = max(done, end)
    return "".join([*pieces, text[done:]])
