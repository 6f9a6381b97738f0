"""The few OpenGL calls that Panda3D does not offer, for the context that is current."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import c_int, c_ssize_t, c_uint, c_uint64, c_void_p
from functools import cache
from types import SimpleNamespace
from typing import Any

TEXTURE_2D, TEXTURE_BINDING_2D = 0x0DE1, 0x8069
TEXTURE_WIDTH, TEXTURE_HEIGHT = 0x1000, 0x1001
PIXEL_UNPACK_BUFFER, UNPACK_ALIGNMENT = 0x88EC, 0x0CF5
LUMINANCE, BGRA = 0x1909, 0x80E1
UNSIGNED_BYTE, UNSIGNED_SHORT, FLOAT = 0x1401, 0x1403, 0x1406
WRITE_PERSISTENT_COHERENT = 0x2 | 0x40 | 0x80
SYNC_GPU_COMMANDS_COMPLETE, ALREADY_SIGNALED, CONDITION_SATISFIED = 0x9117, 0x911A, 0x911C

_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "GenBuffers": (None, c_int, c_void_p),
    "DeleteBuffers": (None, c_int, c_void_p),
    "BindBuffer": (None, c_uint, c_uint),
    "BufferStorage": (None, c_uint, c_ssize_t, c_void_p, c_uint),
    "MapBufferRange": (c_void_p, c_uint, c_ssize_t, c_ssize_t, c_uint),
    "GetIntegerv": (None, c_uint, c_void_p),
    "GetTexLevelParameteriv": (None, c_uint, c_int, c_uint, c_void_p),
    "BindTexture": (None, c_uint, c_uint),
    "PixelStorei": (None, c_uint, c_int),
    "TexSubImage2D": (None, c_uint, c_int, c_int, c_int, c_int, c_int, c_uint, c_uint, c_void_p),
    "FenceSync": (c_void_p, c_uint, c_uint),
    "ClientWaitSync": (c_uint, c_void_p, c_uint, c_uint64),
    "Flush": (None,),
    "DeleteSync": (None, c_void_p),
    "Finish": (None,),
    "GetTexImage": (None, c_uint, c_int, c_uint, c_uint, c_void_p),
}
# These calls wait for the GPU. The rest keep the GIL: they are short, and winning it back is not.
_SLOW = ("Finish", "GetTexImage")


@cache
def load(*, is_egl: bool) -> SimpleNamespace:
    """Looks up the OpenGL calls in Linux's EGL or GLX library."""
    library = ctypes.PyDLL("libEGL.so.1" if is_egl else "libGL.so.1")
    find = library["eglGetProcAddress" if is_egl else "glXGetProcAddressARB"]
    current = library["eglGetCurrentContext" if is_egl else "glXGetCurrentContext"]
    find.restype = current.restype = c_void_p
    calls = {}
    for name, types in _SIGNATURES.items():
        prototype = ctypes.CFUNCTYPE if name in _SLOW else ctypes.PYFUNCTYPE
        calls[name] = prototype(*types)(find(f"gl{name}".encode()))
    return SimpleNamespace(current_context=current, **calls)


@contextmanager
def keeping_the_bound_texture(calls: SimpleNamespace) -> Iterator[None]:
    """Restores the bound texture afterwards, since Panda3D remembers what it bound."""
    bound = c_int()
    calls.GetIntegerv(TEXTURE_BINDING_2D, ctypes.byref(bound))
    try:
        yield
    finally:
        calls.BindTexture(TEXTURE_2D, bound.value)
