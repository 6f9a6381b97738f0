"""Limits in bytes, and handing freed memory back to the system."""

import ctypes
import os
import platform
from contextlib import suppress


def release_freed_memory() -> None:
    """glibc keeps what closed decoders freed, so without this a day of reloads only ever grows."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def byte_limit(variable: str, usual_megabytes: float) -> float:
    """The environment's variable is in megabytes."""
    with suppress(KeyError, ValueError):
        return float(os.environ[variable]) * 1e6
    return usual_megabytes * 1e6
