"""Offscreen pictures that shaders draw into. Their first row is the top one."""

import ctypes
import sys
from enum import IntEnum
from types import SimpleNamespace
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray
from panda3d import core

from . import gl
from .host import Host

WHOLE_TARGET = (-1.0, -1.0, 2.0, 2.0)


class Sort(IntEnum):
    """The order in which targets are drawn within a frame. The window comes last."""

    MATTE = -200  # the first of several
    RESOLVE = -100
    SHADOWS = -90  # the first of several
    POST = -60  # the first of several
    LAYER_CACHE = -20
    STAGE = -10


class TargetFormat(NamedTuple):
    """What a render target holds. Quads need none of these."""

    deep: bool = False  # half floats, so that alpha can be divided out of a clear background
    depth: bool = False
    multisample: bool = False


def flat_scene(region: core.DisplayRegion) -> core.NodePath:
    """Returns a root for `region`. Shaders do all the placing, so Panda3D must not cull or sort by depth."""
    root = core.NodePath("root")
    root.node().set_bounds(core.OmniBoundingVolume())
    root.node().set_final(True)
    root.set_two_sided(True)
    root.set_depth_test(False)
    root.set_depth_write(False)
    root.set_bin("fixed", 0)
    camera = core.Camera("camera")
    camera.set_cull_bounds(core.OmniBoundingVolume())
    region.set_camera(root.attach_new_node(camera))
    return root


class RenderTarget:
    """A texture with a scene graph under `root`, which is drawn into it once after each `redraw`."""

    def __init__(self, host: Host, size: tuple[int, int], sort: int, format: TargetFormat) -> None:
        self.size = size
        self._host = host
        self.format = format
        deep, depth, multisample = format
        properties = core.FrameBufferProperties()
        properties.set_rgba_bits(*[16 if deep else 8] * 4)
        properties.set_depth_bits(24 * depth)
        properties.set_multisamples(4 * multisample)
        properties.set_float_color(deep)
        self.buffer = host.make_buffer(size, sort, properties)
        self.buffer.disable_clears()
        self.texture = core.Texture("target")
        self.texture.set_wrap_u(core.SamplerState.WM_clamp)
        self.texture.set_wrap_v(core.SamplerState.WM_clamp)
        self.buffer.add_render_texture(self.texture, core.GraphicsOutput.RTM_bind_or_copy)
        self.root = self.add_scene()
        if depth:
            self.buffer.set_clear_depth_active(True)
        self.buffer.set_active(False)

    def add_scene(self) -> core.NodePath:
        """Returns the root of a new scene graph, which is drawn over those that came before."""
        region = self.buffer.make_display_region()
        region.set_sort(self.buffer.get_num_display_regions())
        root = flat_scene(region)
        if self.format.multisample:
            root.set_antialias(core.AntialiasAttrib.M_multisample)
        return root

    def redraw(self) -> None:
        self.buffer.set_active(True)
        self.buffer.set_one_shot(True)

    def resize(self, size: tuple[int, int]) -> None:
        if size != self.size:
            self.size = size
            cast(core.GraphicsBuffer, self.buffer).set_size(*size)

    def read(self) -> NDArray[Any]:
        """Returns the last drawn picture as BGRA: bytes, or floats if the format is deep."""
        host = self._host
        if sys.platform == "linux" and host.upload != "planes":
            calls = gl.load(is_egl=host.is_egl)
            if calls.current_context():
                return self._read_directly(calls)
        return self._read_through_panda()

    def close(self) -> None:
        self._host.engine.remove_window(self.buffer)
        self.texture.release_all()

    def _read_directly(self, calls: SimpleNamespace) -> NDArray[Any]:
        """Reads with OpenGL itself. Panda3D would hold the GIL while it waits, which stops the decoders."""
        kind, code = (np.float32, gl.FLOAT) if self.format.deep else (np.uint8, gl.UNSIGNED_BYTE)
        width, height = ctypes.c_int(), ctypes.c_int()
        with gl.keeping_the_bound_texture(calls):
            calls.BindTexture(gl.TEXTURE_2D, self._host.native_id(self.texture))
            # The driver writes the whole texture, so only its own size is safe.
            for side, name in ((width, gl.TEXTURE_WIDTH), (height, gl.TEXTURE_HEIGHT)):
                calls.GetTexLevelParameteriv(gl.TEXTURE_2D, 0, name, ctypes.byref(side))
            pixels = np.empty((height.value, width.value, 4), kind)
            calls.GetTexImage(gl.TEXTURE_2D, 0, gl.BGRA, code, pixels.ctypes.data)
        return pixels

    def _read_through_panda(self) -> NDArray[Any]:
        self._host.engine.extract_texture_data(self.texture, self._host.gsg)
        kind = {1: np.uint8, 2: np.float16, 4: np.float32}[self.texture.get_component_width()]
        pixels = np.frombuffer(memoryview(self.texture.get_ram_image()), kind)
        # The array keeps the memory alive. Left on the texture, it would be uploaded again.
        self.texture.clear_ram_image()
        return pixels.reshape(self.size[1], self.size[0], 4)
