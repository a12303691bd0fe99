import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
FOLDERS = ("syntax", "analysis", "emit", "check", "project")
STAGES = ["*.py", *(f"{name}/**/*.py" for name in FOLDERS)]
MAKERS = {"Diagnostic", "Problem", "error", "warning", "report", "say"}
# The one code that is spelt with a variable.
COMPUTED = {"f'unknown-{kind}'": ["unknown-prompt", "unknown-shape"]}


def codes_in(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        match node:
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name), [code, _, *_]):
                if name.lstrip("_") in MAKERS and isinstance(code, ast.Constant):
                    yield code.value
                elif name.lstrip("_") in MAKERS and isinstance(code, ast.JoinedStr):
                    yield from COMPUTED[ast.unparse(code)]


def test_the_manual_lists_every_code_once():
    files = [file for pattern in STAGES for file in (ROOT / "leiac").glob(pattern)]
    table = (ROOT / "docs/check.md").read_text(encoding="utf-8").partition("## Codes")[2]
    listed = re.findall(r"^\| `([a-z0-9-]+)` \|", table, re.M)
    assert sorted(listed) == sorted({code for file in files for code in codes_in(file)})
