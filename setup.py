"""Compiles every module that has a .pxd beside it. Without a C compiler they stay Python."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

checked = bool(os.environ.get("STREAMTEXT_BOUNDS_CHECKS"))
# Without fused multiply-add, compiled and interpreted code round alike.
flags = (
    []
    if os.name == "nt"
    else [
        "-O1" if checked else "-O3",
        "-g0",
        "-ffp-contract=off",
        "-fno-math-errno",
        "-Wno-unused-function",
    ]
)
flags += ["-DSTREAMTEXT_BOUNDS_CHECKS"] * checked  # for the machine primitives
sources = [pxd.with_suffix(".py") for pxd in sorted(Path("streamtext").rglob("*.pxd"))]
sources.remove(Path("streamtext/base/machine.py"))  # its .pxd is inlined where it is used

modules = cythonize(
    [
        # Unless libm is named, glibc gives its oldest `exp` and `log`, behind slow wrappers.
        Extension(
            ".".join(path.with_suffix("").parts),
            [str(path)],
            extra_compile_args=flags,
            libraries=["m"],
        )
        for path in sources
    ]
    # One copy of Cython's array support for all modules, which halves the time to build.
    + [Extension("streamtext._cython", ["build/_cython.c"], extra_compile_args=flags)],
    shared_utility_qualified_name="streamtext._cython",
    build_dir="build/c-checked" if checked else "build/c",
    compiler_directives={
        "language_level": 3,
        "annotation_typing": False,  # annotations are for mypy; the .pxd gives the C types
        "auto_pickle": False,
        "boundscheck": checked,
        "initializedcheck": checked,
        "nonecheck": checked,
        "wraparound": False,
        "cdivision": True,  # so `/` needs a float on one side, and `//` no negative
    },
    quiet=True,
)
for module in modules:
    module.optional = True

# The machine primitives need this, and one module cannot stay Python among compiled ones.
supported = sys.byteorder == "little" and sys.maxsize > 1 << 32

setup(ext_modules=modules if supported else [], options={"build_ext": {"parallel": os.cpu_count()}})
