"""The number by which generated code and a runtime know that they belong together."""

import sys

# Raised whenever generated code and the runtime stop understanding each other.
INTERFACE = 2

_REBUILD = "Run `leiac build` to generate it again."
_UPGRADE = "Upgrade leiac, or run `leiac build --vendor` to refresh a vendored runtime."


def check_interface(wanted: int) -> None:
    """Refuse code that was generated for another version of the runtime."""
    if wanted != INTERFACE:
        # Python has "-m" there while it imports the package of a module that it is about to run.
        raise (SystemExit if sys.argv[:1] == ["-m"] else ImportError)(
            f"This code was generated for runtime interface {wanted}, but the runtime has "
            f"interface {INTERFACE}. {_REBUILD if wanted < INTERFACE else _UPGRADE}"
        )
