"""Compiles the kernels: every module that imports `cython`. The rest is in pyproject.toml."""

import os
import platform
import re
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

# FINDLING_CHECKED=1 builds with bounds checks and AddressSanitizer, for `make test-checked`.
CHECKED = os.environ.get("FINDLING_CHECKED") == "1"

DIRECTIVES = {
    "language_level": 3,
    "boundscheck": CHECKED,
    "wraparound": CHECKED,
    "cdivision": True,
    "auto_pickle": False,
}
# No fused multiply-add, so that every CPU computes the same scores.
COMPILE = ["-O3", "-g0", "-ffp-contract=off", "-fno-trapping-math"]
COMPILE += ["-Wno-attributes", "-Wno-sign-compare", "-Wno-unused-function"]  # Of generated code.
if sys.platform == "linux" and platform.machine() == "x86_64":
    COMPILE.append("-mpopcnt")  # In every CPU since 2008; NumPy asks for it too.
SANITIZE = ["-O1", "-g", "-fsanitize=address,bounds", "-fno-sanitize-recover=all"] * CHECKED
SANITIZE += ["-Werror=incompatible-pointer-types"] * CHECKED  # As it is from GCC 14 on.
HEADERS = [str(path) for path in Path("src/findling/native").glob("*.pxd")]


def kernel(path: Path) -> Extension:
    return Extension(
        ".".join(path.relative_to("src").with_suffix("").parts),
        [str(path)],
        depends=HEADERS,
        define_macros=[("FINDLING_CHECKED", "1")] * CHECKED,
        extra_compile_args=[] if sys.platform == "win32" else COMPILE + SANITIZE,
        extra_link_args=SANITIZE,
    )


KERNELS = [
    kernel(path)
    for path in sorted(Path("src").rglob("*.py"))
    if re.search(r"^(import|from) cython\b", path.read_text("utf-8"), re.MULTILINE)
]

setup(
    ext_modules=cythonize(
        KERNELS, build_dir="build/c", include_path=["src"], compiler_directives=DIRECTIVES
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
