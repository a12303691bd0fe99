"""Which names are those of secrets, and what is shown in a secret's place."""

import re

MASK = "[redacted]"
_SECRET_NAME = (
    r"(?i)key(?!word|board)|token(?!s|iz)|secret(?!ar)|passw|passphrase|auth(?!or(?!i[sz]))"
    r"|credential|signature|cookie|(?<![a-z])(?:pass|sig|jwt)$"
)


def is_secret_name(name: str) -> bool:
    """For a header, field, option or variable. `author`, `keyword` and `max_tokens` are not."""
    return re.search(_SECRET_NAME, name) is not None
