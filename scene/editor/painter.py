"""Draws Dear ImGui's triangles into the window."""

import ctypes
from typing import Any

import numpy as np
from imgui_bundle import imgui
from numpy.typing import NDArray
from panda3d import core

from scene.render.programs import blend_state, make_geom, picture_texture, program, set_inputs
from scene.render.window.window import Window

_COLUMNS = {"a_place": 2, "a_texCoord": 2, "a_colour": 4}
_VERTEX = np.dtype([("numbers", "f4", 4), ("colour", "u1", 4)])


class Painter:
    def __init__(self, window: Window) -> None:
        self.root = window.new_layer()
        self.root.set_shader(program(window.host, "panels.vert", "panels.frag", {}))
        self.root.set_attrib(blend_state("straight"))
        self._textures: dict[int, core.Texture] = {}
        self._painted: object = None
        imgui.get_io().backend_flags |= imgui.BackendFlags_.renderer_has_textures.value

    def add_texture(self, rgba: NDArray[np.uint8]) -> int:
        texture = picture_texture(rgba)
        texture.set_minfilter(core.SamplerState.FT_linear)
        self._textures[number := max(self._textures, default=0) + 1] = texture
        return number

    def paint(self, data: imgui.ImDrawData) -> None:
        for atlas in imgui.get_platform_io().textures:
            self._update(atlas)
        size = data.display_size.x, data.display_size.y
        lists = [
            (
                _copied(each.vtx_buffer, imgui.VERTEX_SIZE),
                _copied(each.idx_buffer, imgui.INDEX_SIZE),
                [
                    (c.idx_offset, c.elem_count, c.get_tex_id(), tuple(c.clip_rect))
                    for c in each.cmd_buffer
                ],
            )
            for each in data.cmd_lists
        ]
        if self._painted == (size, lists):
            return
        self._painted = size, lists
        self.root.node().remove_all_children()
        set_inputs(self.root, u_viewport=size)
        for vertex_bytes, index_bytes, commands in lists:
            vertices = np.frombuffer(vertex_bytes, _VERTEX)
            rows = np.hstack([vertices["numbers"], vertices["colour"]])
            indices = np.frombuffer(index_bytes, f"u{imgui.INDEX_SIZE}")
            for start, count, texture, clip in commands:
                left, top, right, bottom = np.clip(np.divide(clip, size * 2), 0, 1)
                if not count or right <= left or bottom <= top:
                    continue
                node = self.root.attach_new_node(core.GeomNode("panel"))
                node.node().add_geom(
                    make_geom(_COLUMNS, rows, core.GeomTriangles, indices[start : start + count])
                )
                node.set_attrib(core.ScissorAttrib.make(left, right, 1 - bottom, 1 - top))
                node.set_bin("fixed", self.root.get_bin_draw_order() + self.root.get_num_children())
                node.set_shader_input("u_picture", self._textures[texture])

    def _update(self, atlas: imgui.ImTextureData) -> None:
        """Glyphs are added to the atlas as they are first needed."""
        states = imgui.ImTextureStatus
        if atlas.status in (states.want_create, states.want_updates):
            old = atlas.get_tex_id()
            atlas.set_tex_id(
                self.add_texture(atlas.get_pixels_array().reshape(atlas.height, atlas.width, 4))
            )
            self._textures.pop(old, None)
            atlas.set_status(states.ok)
        elif atlas.status == states.want_destroy and atlas.unused_frames:
            self._textures.pop(atlas.get_tex_id(), None)
            atlas.set_tex_id(0)
            atlas.set_status(states.destroyed)


def _copied(buffer: Any, item_size: int) -> bytes:
    return (
        ctypes.string_at(buffer.data_address(), buffer.size() * item_size) if buffer.size() else b""
    )
