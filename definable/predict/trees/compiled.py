"""Loops over arrays that run as plain Python on small jobs, and are compiled by numba for large ones."""

from __future__ import annotations

import threading
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from definable.runtime.budget import off_the_clock

Function = TypeVar("Function", bound=Callable[..., Any])

INTERPRETED_STEPS = 300_000  # they take about as long as loading numba and its cache
# The loops allocate nothing, so they need no reference counts, and they never divide by 0.
_OPTIONS: dict[str, Any] = {"_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}
_OUTSIDE_THE_PACKAGE = "UserProvidedCacheLocator,UserWideCacheLocator"

_unregistered: list[Callable[..., Any]] = []
_lock = threading.Lock()


def subroutine(function: Function) -> Function:
    """Let kernels call this function."""
    _unregistered.append(function)
    return function


class Kernel:
    _steps = 0.0  # of all kernels, since most of the wait is for numba itself

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._compiled: Callable[..., Any] | None = None

    def __call__(self, steps: float, *args: Any) -> Any:
        """`steps` estimates the work. The arguments have the same types in every call."""
        return self.chosen(steps, *args)(*args)

    @property
    def is_compiled(self) -> bool:
        return self._compiled is not None

    @staticmethod
    def spend(steps: float) -> None:
        Kernel._steps += steps

    @staticmethod
    def is_due() -> bool:
        """Whether the kernels have had their share of steps as plain Python."""
        return Kernel._steps > INTERPRETED_STEPS

    def chosen(self, steps: float, *args: Any) -> Callable[..., Any]:
        """The plain function until it is due to be compiled, and then the compiled one."""
        self.spend(steps)
        if self._compiled is None and self.is_due():
            with _lock, off_the_clock():
                self._compiled = self._compiled or _compile(self._function, args)
        return self._compiled or self._function


def _compile(function: Callable[..., Any], args: tuple[Any, ...]) -> Callable[..., Any]:
    import numba
    from numba.extending import register_jitable

    while _unregistered:
        register_jitable(**_OPTIONS, forceinline=True)(_unregistered.pop())
    # numba's cache watches only the kernel's own file, so its name also stands for those of the subroutines.
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    function.__qualname__ = f"{function.__name__}_{zlib.crc32(sources):x}"
    signature = tuple(map(numba.typeof, args))
    config: Any = numba.config
    locators = config.CACHE_LOCATOR_CLASSES
    config.CACHE_LOCATOR_CLASSES = locators or _OUTSIDE_THE_PACKAGE
    try:
        return numba.njit(signature, cache=True, nogil=True, **_OPTIONS)(function)
    except (RuntimeError, OSError):  # the cache cannot be written
        return numba.njit(signature, nogil=True, **_OPTIONS)(function)
    finally:
        config.CACHE_LOCATOR_CLASSES = locators
