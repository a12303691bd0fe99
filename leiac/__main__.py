"""`python -m leiac` is the `leiac` command."""

from .cli import main

main(prog_name="leiac")
