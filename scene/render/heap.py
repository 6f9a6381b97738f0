"""Keeps Panda3D's allocator out of glibc's heap.

On Linux, both grow and shrink that heap with `sbrk`, and they share no lock. When a decoder's thread
frees or allocates while Panda3D grows, they get the same memory, and the process crashes later.
"""

import ctypes
import mmap
import sys
from ctypes import c_size_t, c_void_p
from pathlib import Path

import panda3d


def separate_heaps() -> None:
    """Makes Panda3D's first `sbrk` fail, after which it only ever maps memory.

    Call it before `panda3d.core` is imported.
    """
    if sys.platform == "linux":
        libc, page = ctypes.CDLL(None), mmap.PAGESIZE
        libc.sbrk.restype = libc.mmap.restype = c_void_p
        end = c_void_p(-(-libc.sbrk(c_size_t(0)) // page) * page)
        flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS
        wall = libc.mmap(end, c_size_t(page), 0, flags, -1, c_size_t(0))
        for allocator in Path(panda3d.__file__).parent.glob("libp3dtool.so*"):
            ctypes.CDLL(str(allocator))
        libc.munmap(c_void_p(wall), c_size_t(page))
