"""A clip's ring of frames in a persistently mapped pixel buffer.

The decoder's thread copies each frame into it, and the GPU fetches it from there by itself, so the
drawing thread copies nothing. A frame that misses the ring takes the portable path.
"""

import ctypes
import threading
import weakref
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from panda3d import core

from scene.render import gl
from scene.render.host import Host

# A decoder's queue of four, the frame that it is adding, and two that the GPU may be reading.
_SLOTS = 7
_ALIGNMENT = 256


class Ticket:
    """Its slot is taken for as long as this object lives."""

    def __init__(self, slot: int) -> None:
        self.slot = slot


class Ring:
    """Only `stage` may be called from another thread."""

    def __init__(self, host: Host, like: Sequence[NDArray[Any]]) -> None:
        self._host = host
        self._gl = gl.load(is_egl=host.is_egl)
        self._shapes = [array.shape for array in like]
        sizes = [-(-array.nbytes // _ALIGNMENT) * _ALIGNMENT for array in like]
        ends = np.cumsum(sizes * _SLOTS)
        self._offsets: list[list[int]] = (ends - sizes * _SLOTS).reshape(_SLOTS, -1).tolist()
        self._in_flight: deque[tuple[int, Ticket]] = deque()
        self._copying = threading.Lock()
        self._buffer = ctypes.c_uint()
        target, flags = gl.PIXEL_UNPACK_BUFFER, gl.WRITE_PERSISTENT_COHERENT
        self._gl.GenBuffers(1, ctypes.byref(self._buffer))
        self._gl.BindBuffer(target, self._buffer)
        self._gl.BufferStorage(target, int(ends[-1]), None, flags)
        self._address: int | None = self._gl.MapBufferRange(target, 0, int(ends[-1]), flags)
        self._gl.BindBuffer(target, 0)
        self._free = deque(range(_SLOTS))

    def stage(self, arrays: Sequence[NDArray[Any]]) -> Ticket | None:
        fits = [array.shape for array in arrays if array.flags.c_contiguous] == self._shapes
        with self._copying:
            if not (fits and self._address and self._free):
                return None
            ticket = Ticket(self._free.popleft())
            weakref.finalize(ticket, self._free.append, ticket.slot)
            for array, offset in zip(arrays, self._offsets[ticket.slot], strict=True):
                ctypes.memmove(self._address + offset, array.ctypes.data, array.nbytes)
            return ticket

    def upload(self, ticket: Ticket, textures: Sequence[core.Texture]) -> bool:
        """False if Panda3D has yet to make the textures, or has an upload of its own pending."""
        calls, objects = self._gl, self._host.gsg.get_prepared_objects()
        if not calls.current_context() or any(
            each.was_image_modified(objects) for each in textures
        ):
            return False
        calls.BindBuffer(gl.PIXEL_UNPACK_BUFFER, self._buffer)
        calls.PixelStorei(gl.UNPACK_ALIGNMENT, 1)
        planes = zip(textures, self._shapes, self._offsets[ticket.slot], strict=True)
        with gl.keeping_the_bound_texture(calls):
            for texture, (height, width, *channels), offset in planes:
                layout = gl.BGRA if channels else gl.LUMINANCE
                kind = gl.UNSIGNED_SHORT if texture.get_component_width() == 2 else gl.UNSIGNED_BYTE
                calls.BindTexture(gl.TEXTURE_2D, self._host.native_id(texture))
                calls.TexSubImage2D(gl.TEXTURE_2D, 0, 0, 0, width, height, layout, kind, offset)
        calls.BindBuffer(gl.PIXEL_UNPACK_BUFFER, 0)
        self._in_flight.append((calls.FenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0), ticket))
        calls.Flush()  # The transfer runs while the next clip is dealt with.
        return True

    def reclaim(self) -> None:
        """Frees the slots that the GPU has read."""
        done = gl.ALREADY_SIGNALED, gl.CONDITION_SATISFIED
        while self._in_flight and self._gl.ClientWaitSync(self._in_flight[0][0], 0, 0) in done:
            self._gl.DeleteSync(self._in_flight.popleft()[0])

    def close(self) -> None:
        with self._copying:
            self._address = None
        while self._in_flight:
            self._gl.DeleteSync(self._in_flight.popleft()[0])
        self._gl.DeleteBuffers(1, ctypes.byref(self._buffer))
