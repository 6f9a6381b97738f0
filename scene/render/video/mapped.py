"""The `mapped` path: frames reach the GPU through a ring in a persistently mapped pixel buffer.

The decoder's thread copies each frame into the ring, and the GPU fetches it from there by itself,
so the drawing thread copies nothing.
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

from scene.model.video.clip import Picture
from scene.model.video.frame import BufferSlot
from scene.render import gl
from scene.render.host import Host

from .uploaders import PlaneUploader, named_planes

# The slots hold a decoder's queue of four, the frame that it is adding, and two for the GPU.
_SLOTS = 7
_ALIGNMENT = 256


class MappedUploader(PlaneUploader):
    """Uploads frames from the ring. One that misses it, as the first ones do, goes as plain planes."""

    def __init__(self, host: Host) -> None:
        super().__init__()
        self._host = host
        self._ring: Ring | None = None

    def stage(self, picture: Picture) -> BufferSlot | None:
        ring = self._ring
        return ring.stage(list(named_planes(picture).values())) if ring else None

    def upload(self, picture: Picture, staged: BufferSlot | None) -> None:
        if self.inputs:  # The ring is made at the second frame, so a still never has one.
            self._host.make_current()
            planes = named_planes(picture)
            self._ring = self._ring or Ring(self._host, list(planes.values()))
            self._ring.reclaim()
            fits = all(self._planes[name].fits(array) for name, array in planes.items())
            if (
                staged
                and fits
                and self._ring.upload(staged, [self.inputs[name] for name in planes])
            ):
                return
        super().upload(picture, staged)

    def close(self) -> None:
        if self._ring:
            self._ring.close()
            self._ring = None
        super().close()


class Ring:
    """A pixel buffer with slots for frames shaped `like` these planes.

    Only `stage` may be called from another thread.
    """

    def __init__(self, host: Host, like: Sequence[NDArray[Any]]) -> None:
        self._host = host
        self._gl = gl.load(is_egl=host.is_egl)
        self._shapes = [array.shape for array in like]
        sizes = [-(-array.nbytes // _ALIGNMENT) * _ALIGNMENT for array in like]
        ends = np.cumsum(sizes * _SLOTS)
        self._offsets: list[list[int]] = (ends - sizes * _SLOTS).reshape(_SLOTS, -1).tolist()
        self._in_flight: deque[tuple[int, BufferSlot]] = deque()
        self._copying = threading.Lock()
        self._buffer = ctypes.c_uint()
        target, flags = gl.PIXEL_UNPACK_BUFFER, gl.WRITE_PERSISTENT_COHERENT
        self._gl.GenBuffers(1, ctypes.byref(self._buffer))
        self._gl.BindBuffer(target, self._buffer)
        self._gl.BufferStorage(target, int(ends[-1]), None, flags)
        self._address: int | None = self._gl.MapBufferRange(target, 0, int(ends[-1]), flags)
        self._gl.BindBuffer(target, 0)
        self._free = deque(range(_SLOTS))

    def stage(self, arrays: Sequence[NDArray[Any]]) -> BufferSlot | None:
        """Copies the planes into a free slot. Returns None if there is none, or they do not fit."""
        fits = [array.shape for array in arrays if array.flags.c_contiguous] == self._shapes
        with self._copying:
            if not (fits and self._address and self._free):
                return None
            slot = BufferSlot(self._free.popleft())
            weakref.finalize(slot, self._free.append, slot.index)
            for array, offset in zip(arrays, self._offsets[slot.index], strict=True):
                ctypes.memmove(self._address + offset, array.ctypes.data, array.nbytes)
            return slot

    def upload(self, slot: BufferSlot, textures: Sequence[core.Texture]) -> bool:
        """Starts the transfer of a slot into the textures.

        Returns False if Panda3D has yet to make them, or has an upload of its own pending.
        """
        calls, objects = self._gl, self._host.gsg.get_prepared_objects()
        if not calls.current_context() or any(
            each.was_image_modified(objects) for each in textures
        ):
            return False
        calls.BindBuffer(gl.PIXEL_UNPACK_BUFFER, self._buffer)
        calls.PixelStorei(gl.UNPACK_ALIGNMENT, 1)
        planes = zip(textures, self._shapes, self._offsets[slot.index], strict=True)
        with gl.keeping_the_bound_texture(calls):
            for texture, (height, width, *channels), offset in planes:
                layout = gl.BGRA if channels else gl.LUMINANCE
                kind = gl.UNSIGNED_SHORT if texture.get_component_width() == 2 else gl.UNSIGNED_BYTE
                calls.BindTexture(gl.TEXTURE_2D, self._host.native_id(texture))
                calls.TexSubImage2D(gl.TEXTURE_2D, 0, 0, 0, width, height, layout, kind, offset)
        calls.BindBuffer(gl.PIXEL_UNPACK_BUFFER, 0)
        self._in_flight.append((calls.FenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0), slot))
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
