"""Draws the filled slots of a VAP or YYEVA clip over its resolved frame."""

import numpy as np
from numpy.typing import NDArray
from panda3d import core

from scene.model.video.alpha_layout import Asset
from scene.render.programs import attach_quad, blend_state, premultiplied_texture, set_inputs

from .plane_uniforms import edges


class SlotLayer:
    def __init__(
        self,
        parent: core.NodePath,
        shader: core.Shader,
        asset: Asset,
        fills: dict[int, NDArray[np.uint8]],
    ) -> None:
        self._asset = asset
        self._textures = {slot: premultiplied_texture(pixels) for slot, pixels in fills.items()}
        self._root = parent.attach_new_node("slots")
        self._root.set_shader(shader)
        self._root.set_attrib(blend_state("premultiplied"))

    def show(self, frame: int) -> None:
        """Places the slots for `frame`, which is that of the uploaded planes, so none drifts from its mask."""
        self._root.node().remove_all_children()
        clip = self._asset.clip
        _, _, width, height = self._asset.layout.colour
        for order, slot in enumerate(self._asset.slots.frames.get(frame, [])):
            mask = slot.mask.within(clip.width, clip.height)
            if slot.slot not in self._textures or mask is None:
                continue
            x, y, across, down = np.array(slot.target) / (width, height, width, height) * 2
            quad = attach_quad(self._root)
            quad.set_bin("fixed", order + 1)
            set_inputs(
                quad,
                u_target=(x - 1, y - 1, across, down),
                u_filling=self._textures[slot.slot],
                u_maskRect=edges(mask),
                u_maskTurned=float(slot.mask_turned),
            )
