"""What one submitted program may use, and how many run at once."""

from typing import NamedTuple


class Limits(NamedTuple):
    seconds: float = 60.0
    # Runs at once, and how many of those may be Leia, which takes a process each.
    runs: int = 512
    processes: int = 16
    body_bytes: int = 1_000_000
    source_characters: int = 100_000
    output_characters: int = 1_000_000
    # All that an lmai script reads from its variables, or that a Leia process sends the server.
    text_characters: int = 8_000_000
    # These two are for Leia. lmai cannot loop, and has a limit of 20 requests of its own.
    memory_megabytes: int = 256
    requests: int = 20
