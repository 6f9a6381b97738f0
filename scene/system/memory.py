"""Memory limits, a cache that is tied to an object's life, and returning freed memory to the system."""

import ctypes
import os
import platform
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import wraps
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

_Function = TypeVar("_Function", bound=Callable[..., Any])


def weak_cache(function: _Function) -> _Function:
    """Caches a function's results for as long as its first argument lives.

    No result may refer to that argument, or neither is ever freed. `lru_cache` would keep the
    pixels of every earlier version of a file that is being edited.
    """
    answers = WeakKeyDictionary[Any, dict[Hashable, Any]]()

    @wraps(function)
    def remembered(subject: Any, *rest: Hashable) -> Any:
        known = answers.setdefault(subject, {})
        if rest not in known:
            known[rest] = function(subject, *rest)
        return known[rest]

    return cast(_Function, remembered)


def release_freed_memory() -> None:
    """Returns freed heap memory to the system.

    glibc keeps what closed decoders freed, so without this a day of reloads only ever grows.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def byte_limit(variable: str, usual_megabytes: float) -> float:
    """Returns a limit in bytes, from an environment variable in megabytes or else the default."""
    with suppress(KeyError, ValueError):
        return float(os.environ[variable]) * 1e6
    return usual_megabytes * 1e6
