"""Hands freed memory back to the system."""

import ctypes
import platform


def release_freed_memory() -> None:
    """glibc keeps what closed decoders freed, so without this a day of reloads only ever grows."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
