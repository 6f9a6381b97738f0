"""Tints the backdrop behind coloured glass and `screen` glows, when post passes keep the two apart."""

from collections.abc import Sequence

from panda3d import core

from scene.render.drawer import BLEND_TAG, TINT_MASK, Order
from scene.render.host import Host
from scene.render.programs import attach_quad, blend_state, program, set_inputs
from scene.render.target import WHOLE_TARGET, RenderTarget, Sort

from .lens_warp import LensWarp
from .post_pass import PostPass


class BackdropTint:
    """Draws the content's tinting nodes again over white, and multiplies `output` by that picture.

    The content layer's own picture has one alpha for all three channels, so it can only darken.
    """

    def __init__(
        self, host: Host, content: core.NodePath, output: RenderTarget, passes: Sequence[PostPass]
    ) -> None:
        self.target = RenderTarget(host, output.size, Sort.POST - 1, output.format)
        self.target.buffer.set_clear_color_active(True)
        self.target.buffer.set_clear_color((1, 1, 1, 1))
        camera, blend = self.target.root.find("camera").node(), core.ColorBlendAttrib
        camera.set_camera_mask(TINT_MASK)
        camera.set_tag_state_key(BLEND_TAG)
        dimming = blend.make(blend.M_add, blend.O_zero, blend.O_one_minus_incoming_color)
        camera.set_tag_state("screen", core.RenderState.make(dimming, 1))
        self.target.root.hide(TINT_MASK)
        self._content = content.instance_to(self.target.root)
        if warp := next((each for each in passes if isinstance(each, LensWarp)), None):
            self._quad = warp.root.copy_to(output.root)
        else:
            self._quad = attach_quad(output.root)
            self._quad.set_shader(program(host, "screen.vert", "present.frag", {}))
        self._quad.set_bin("fixed", Order.BACKDROP_TINT)
        self._quad.set_attrib(blend_state("multiply"))
        set_inputs(self._quad, u_picture=self.target.texture, u_target=WHOLE_TARGET)

    def close(self) -> None:
        self._content.remove_node()
        self._quad.remove_node()
        self.target.close()
