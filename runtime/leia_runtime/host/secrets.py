"""Which names are those of secrets, and what is shown in a secret's place."""

import re

from .active import current_host

MASK = "[redacted]"
_SECRET_NAME = (
    r"(?i)key(?!word|board)|token(?!s|iz)|secret(?!ar)|passw|passphrase|auth(?!or(?!i[sz]))"
    r"|credential|signature|cookie|(?<![a-z])(?:pass|pat|sig|jwt)$"
)


def is_secret_name(name: str) -> bool:
    """For a header, field, option or variable. `author`, `keyword` and `max_tokens` are not."""
    return re.search(_SECRET_NAME, name) is not None


def known_key(key: str) -> str:
    """Gives the key back, having told any recorder to keep it out of its file."""
    if session := current_host().session:
        session.add_key(key)
    return key
