"""Compiled Leia against the same program written in Python, as whole processes.

Each kernel runs in three forms. As a *script* it is as written. *Exported*, it ends by returning
its top-level functions and classes. As a *library*, those are in a file of their own, and a second
file requires it and does the rest, so that the compiler sees no caller of the hot code.
"""

import shutil
import sys
from functools import partial
from statistics import geometric_mean

from leiac.source import SourceFile
from leiac.syntax import tree
from leiac.syntax.parser import parse
from measure import HERE, Options, best_of_each, expect, print_table, workspace

FORMS = ("script", "exported", "library")


def _defined_name(statement: tree.Statement) -> str | None:
    """The function that a statement declares, or the table in which it stores one."""
    match statement:
        case tree.DeclareFunction(name) | tree.Assign(
            [tree.Index(tree.Name() as name)], [tree.Function()]
        ):
            return name.name
    return None


def forms_of(name: str, text: str) -> dict[str, str]:
    """The sources of a kernel's forms, by module name."""
    statements = parse(SourceFile(name, text)).statements
    names = list(dict.fromkeys(filter(None, map(_defined_name, statements))))
    split = max(each.end for each in statements if _defined_name(each))
    exports = f"\nreturn {{{', '.join(f'{each}: {each}' for each in names)}}}\n"
    imports = "".join(f'{each} := require("{name}_functions").{each}\n' for each in names)
    return {
        f"{name}_script": text,
        f"{name}_exported": text + exports,
        f"{name}_functions": text[:split] + exports,
        f"{name}_library": imports + text[split:],
    }


def report(options: Options) -> None:
    ratios: dict[str, list[float]] = {}
    rows = []
    with workspace() as space:
        sources = shutil.copytree(HERE / "kernels", space.folder / "kernels")
        names = sorted(path.stem for path in sources.glob("*.leia"))
        for name in names:
            kernel = sources / f"{name}.leia"
            for module, text in forms_of(name, kernel.read_text()).items():
                space.write(f"kernels/{module}.leia", text)
            kernel.unlink()
        space.leiac("build", "kernels")
        for name in names:
            run = partial(partial, space.run, sys.executable)
            python, *forms = best_of_each(
                options.runs(5),
                run(f"kernels/{name}.py"),
                *(run("-m", f"generated.{name}_{form}") for form in FORMS),
            )
            for leia in forms:
                expect(
                    leia.output == python.output, f"{name}: {leia.output!r} != {python.output!r}"
                )
            ratios[name] = [leia.cpu / python.cpu for leia in forms]
            rows.append([name, f"{python.cpu:.3f}", *(f"{each:.2f}x" for each in ratios[name])])
    for title, summary in (("Geometric mean", geometric_mean), ("Worst", max)):
        columns = zip(*ratios.values(), strict=True)
        rows.append([title, "", *(f"{summary(column):.2f}x" for column in columns)])
    print_table(["Kernel", "Python CPU s", *map(str.capitalize, FORMS)], rows)
