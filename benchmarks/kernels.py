"""Compiled Leia against the same program written in Python, as whole processes."""

import shutil
import sys
from functools import partial
from statistics import geometric_mean

from measure import HERE, Options, best_of_each, expect, print_table, workspace


def report(options: Options) -> None:
    rows, ratios = [], {}
    with workspace() as space:
        sources = shutil.copytree(HERE / "kernels", space.folder / "kernels")
        space.leiac("build", "kernels")
        for name in sorted(path.stem for path in sources.glob("*.leia")):
            leia, python = best_of_each(
                options.runs(5),
                partial(space.run, sys.executable, "-m", f"generated.{name}"),
                partial(space.run, sys.executable, f"kernels/{name}.py"),
            )
            expect(leia.output == python.output, f"{name}: {leia.output!r} != {python.output!r}")
            ratios[name] = leia.cpu / python.cpu
            rows.append([name, f"{leia.cpu:.3f}", f"{python.cpu:.3f}", f"{ratios[name]:.2f}x"])
    worst = max(ratios, key=ratios.__getitem__)
    rows.append(["Geometric mean", "", "", f"{geometric_mean(ratios.values()):.2f}x"])
    rows.append([f"Worst ({worst})", "", "", f"{ratios[worst]:.2f}x"])
    print_table(["Kernel", "Leia CPU s", "Python CPU s", "Ratio"], rows)
