"""Non-blank generated lines for each non-blank source line.

python benchmarks/lines.py examples
"""

import argparse
from pathlib import Path

from leiac.compiler import compile_source
from leiac.source import SourceFile


def non_blank(text: str) -> int:
    return sum(1 for line in text.splitlines() if line.strip())


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the size of generated modules.")
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    written = generated = 0
    for path in sorted([*folder.rglob("*.leia"), *folder.rglob("*.lmai")]):
        text = path.read_text(encoding="utf-8")
        module = compile_source(SourceFile(path.name, text)).python
        print(f"{path.name:40} {non_blank(text):5} {non_blank(module):5}")
        written += non_blank(text)
        generated += non_blank(module)
    print(f"{'all':40} {written:5} {generated:5}  {generated / written:.2f} for each source line")


if __name__ == "__main__":
    main()
