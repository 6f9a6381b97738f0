"""Draws Dear ImGui's triangles into the window."""

import ctypes
from collections.abc import Hashable
from typing import Any

import numpy as np
from imgui_bundle import imgui
from numpy.typing import NDArray
from panda3d import core

from scene.render.programs import blend_state, picture_texture, program, set_inputs
from scene.render.window.window import Window

_COMMANDS_A_LAYER = 200
_INDEX_TYPE = core.Geom.NT_uint32 if imgui.INDEX_SIZE == 4 else core.Geom.NT_uint16


class ImGuiRenderer:
    """The Panda3D nodes and textures that show ImGui's draw lists."""

    def __init__(self, window: Window) -> None:
        self.root = window.new_layer()
        self.root.set_shader(program(window.host, "panels.vert", "panels.frag", {}))
        self.root.set_attrib(blend_state("straight"))
        self._textures: dict[int, core.Texture] = {}
        self._layers: dict[Hashable, core.NodePath] = {}
        self._size = 0.0, 0.0
        columns = core.GeomVertexArrayFormat()
        columns.add_column("a_place", 2, core.Geom.NT_float32, core.Geom.C_other)
        columns.add_column("a_texCoord", 2, core.Geom.NT_float32, core.Geom.C_other)
        columns.add_column("a_colour", 4, core.Geom.NT_uint8, core.Geom.C_other)
        self._format = core.GeomVertexFormat.register_format(columns)
        imgui.get_io().backend_flags |= imgui.BackendFlags_.renderer_has_textures.value

    def add_texture(self, rgba: NDArray[np.uint8]) -> int:
        """Uploads a picture, and returns the ID by which ImGui refers to it."""
        texture = picture_texture(rgba)
        texture.set_minfilter(core.SamplerState.FT_linear)
        self._textures[number := max(self._textures, default=0) + 1] = texture
        return number

    def paint(self, data: imgui.ImDrawData) -> None:
        """Replaces the nodes with those of a new frame."""
        for atlas in imgui.get_platform_io().textures:
            self._update(atlas)
        size = data.display_size.x, data.display_size.y
        if size != self._size:
            self._size = size
            set_inputs(self.root, u_viewport=size)
        # Most panels are as they were, and keep their geometry.
        old, self._layers, order = self._layers, {}, self.root.get_bin_draw_order()
        for each in data.cmd_lists:
            commands = tuple(
                (c.idx_offset, c.elem_count, c.get_tex_id(), tuple(c.clip_rect))
                for c in each.cmd_buffer
            )
            vertices = _copied(each.vtx_buffer, imgui.VERTEX_SIZE)
            key = vertices, _copied(each.idx_buffer, imgui.INDEX_SIZE), commands, size, order
            self._layers[key] = old.pop(key, None) or self._layer(*key)
            order += _COMMANDS_A_LAYER
        for layer in old.values():
            layer.remove_node()

    def _layer(
        self,
        vertex_bytes: bytes,
        index_bytes: bytes,
        commands: tuple[Any, ...],
        size: tuple[float, float],
        order: int,
    ) -> core.NodePath:
        """Builds the node of one draw list, with a child for each draw command."""
        layer = self.root.attach_new_node("layer")
        vertices = core.GeomVertexData("panel", self._format, core.Geom.UH_static)
        vertices.modify_array(0).modify_handle().set_data(vertex_bytes)
        width, height = size
        for number, (start, count, texture, (left, top, right, bottom)) in enumerate(commands):
            left, right = max(left / width, 0), min(right / width, 1)
            top, bottom = max(top / height, 0), min(bottom / height, 1)
            if not count or right <= left or bottom <= top:
                continue
            triangles = core.GeomTriangles(core.Geom.UH_static)
            triangles.set_index_type(_INDEX_TYPE)
            indices = index_bytes[start * imgui.INDEX_SIZE : (start + count) * imgui.INDEX_SIZE]
            triangles.modify_vertices().modify_handle().set_data(indices)
            geom = core.Geom(vertices)
            geom.add_primitive(triangles)
            geom.set_bounds(core.OmniBoundingVolume())
            node = layer.attach_new_node(core.GeomNode("part"))
            node.node().add_geom(geom)
            node.set_attrib(core.ScissorAttrib.make(left, right, 1 - bottom, 1 - top))
            node.set_bin("fixed", order + min(number, _COMMANDS_A_LAYER - 1))
            node.set_shader_input("u_picture", self._textures[texture])
        return layer

    def _update(self, atlas: imgui.ImTextureData) -> None:
        """Uploads or frees a font atlas as ImGui asks. It adds glyphs as they are first needed."""
        states = imgui.ImTextureStatus
        if atlas.status in (states.want_create, states.want_updates):
            old = atlas.get_tex_id()
            rgba = atlas.get_pixels_array().reshape(atlas.height, atlas.width, 4)
            atlas.set_tex_id(self.add_texture(rgba))
            self._textures.pop(old, None)
            atlas.set_status(states.ok)
        elif atlas.status == states.want_destroy and atlas.unused_frames:
            self._textures.pop(atlas.get_tex_id(), None)
            atlas.set_tex_id(0)
            atlas.set_status(states.destroyed)


def _copied(buffer: Any, item_size: int) -> bytes:
    length = buffer.size() * item_size
    return ctypes.string_at(buffer.data_address(), length) if length else b""
