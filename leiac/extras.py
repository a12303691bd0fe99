"""Optional dependencies."""


def missing_extra(feature: str, libraries: str, extra: str) -> str:
    """What to say when a feature's libraries are not installed."""
    return f'{feature} needs {libraries}. In a clone of leiac, run: pip install ".[{extra}]"'
