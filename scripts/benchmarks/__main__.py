"""Runs the benchmarks and prints their rows as Markdown tables."""

import os
import pkgutil
import sys
from importlib import import_module

from benchmarks import __path__ as folder

# One thread for everyone. The OpenBLAS overrides of some machines would slow the peers.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)

if __name__ == "__main__":
    every = [found.name for found in pkgutil.iter_modules(folder) if found.name[0] != "_"]
    for name in sys.argv[1:] or every:
        module = import_module(f"benchmarks.{name}")
        if hasattr(module, "run"):
            print(f"\n### {name}\n\n| Work | streamtext | Against | Ratio | Target |")
            print("|---|---|---|---|---|")
            for row in module.run():
                print(row, flush=True)
        for head, *rows in getattr(module, "tables", tuple)():
            lines = [head, ["---"] * len(head), *rows]
            print("", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)
