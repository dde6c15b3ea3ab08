"""Compiling kernels, with a cache that cannot go stale."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from numba import njit

from streamlab.kernels.code_version import PACKAGE, hash_sources

_IMPORT_PATTERN = re.compile(r"^\s*(?:lazy )?(?:from|import) streamlab\.([\w.]+)", re.MULTILINE)
# Each option omits code that numba would generate, and so shortens the first fit.
_MINIMAL_OPTIONS = frozendict(_nrt=False, error_model="numpy", no_cfunc_wrapper=True)


def kernel(function: Callable | None = None, /, **options: Any) -> Any:
    """Decorate like `njit(cache=True, **options)`, but recompile when an imported module changes.

    numba watches only the file that defines a function, though helpers and constants from other
    files are compiled into it. Their hash therefore goes into the name that it is cached under.
    """
    if function is None:
        return partial(kernel, **options)
    version = hash_sources(_collect_imported_files(Path(function.__code__.co_filename), set()))
    function.__qualname__ += f"_{version}"
    compiled = njit(**options)(function)
    if version:
        with suppress(RuntimeError):  # without a writable directory, each process recompiles
            compiled.enable_caching()
    return compiled


def inplace_kernel(function: Callable) -> Any:
    """Decorate a `kernel` that allocates nothing, and writes its results to the caller's arrays.

    It releases the GIL, and checks neither bounds nor division by zero.
    """
    return kernel(function, nogil=True, **_MINIMAL_OPTIONS)


def inline_helper(function: Callable) -> Any:
    """Decorate a function that only an `inplace_kernel` calls, and into which it is inlined."""
    return njit(forceinline=True, no_cpython_wrapper=True, **_MINIMAL_OPTIONS)(function)


def _collect_imported_files(file: Path, files: set[Path]) -> set[Path]:
    """Add `file` and its transitive imports from this package to `files`, and return them."""
    if file.is_file() and file not in files:
        files.add(file)
        for module in _IMPORT_PATTERN.findall(file.read_text("utf-8")):
            path = PACKAGE.joinpath(*module.split("."))
            for source in path.with_suffix(".py"), *path.glob("*.py"):
                _collect_imported_files(source, files)
    return files
