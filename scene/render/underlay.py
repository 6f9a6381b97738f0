"""Keeps the layers at the back of the picture that do not change, such as a set or a photo.

Software GL pays for every pixel of every layer, so copying them is several times cheaper than
drawing them again under each new video frame.
"""

from panda3d import core

from .host import Host
from .passes import Order
from .programs import attach_quad, program, set_inputs
from .quad import Quad
from .target import WHOLE_TARGET, RenderTarget, Sort

# Longer than a slow clip holds one frame, so that such a clip does not keep going in and out.
_SETTLED_DRAWS = 8


class Underlay:
    def __init__(self, host: Host, stage: RenderTarget, *, deep: bool) -> None:
        self._host = host
        self._stage = stage
        self._deep = deep
        self._target: RenderTarget | None = None
        self._copy = attach_quad(stage.root)
        self._copy.set_bin("fixed", Order.UNDERLAY)
        self._colour = (0.0, 0.0, 0.0, 0.0)
        self._kept: list[Quad] = []
        self._history: list[tuple[Quad, object, int]] = []
        self.forget()

    def set_colour(self, colour: tuple[float, float, float, float]) -> None:
        self._colour = colour
        self._stage.buffer.set_clear_color(colour)
        self.forget()

    def forget(self) -> None:
        self._history = []
        self._keep([])

    def update(self, layers: list[Quad], view: object) -> None:
        """Call before each draw, with the quads from back to front."""
        history: list[tuple[Quad, object, int]] = []
        for place, quad in enumerate(layers):
            if quad.state is None:
                break
            state, age = (quad.state, view), 0
            if place < len(self._history) and self._history[place][:2] == (quad, state):
                age = self._history[place][2] + 1
            history.append((quad, state, age))
            if age == 0 and self._history:
                break
        self._history = history
        settled = [quad for quad, _, age in history if age >= _SETTLED_DRAWS]
        if settled != self._kept:
            self._keep(settled)

    def close(self) -> None:
        if self._target:
            self._target.close()

    def _keep(self, quads: list[Quad]) -> None:
        for quad in self._kept:
            quad.root.reparent_to(self._stage.root)
        self._kept = quads
        self._stage.buffer.set_clear_color_active(not quads)
        if not quads:
            self._copy.hide()
            return
        target = self._target or self._make_target()
        target.resize(self._stage.size)
        target.buffer.set_clear_color(self._colour)
        target.root.set_state(self._stage.root.get_state())
        for quad in quads:
            quad.root.reparent_to(target.root)
        target.redraw()
        self._copy.show()

    def _make_target(self) -> RenderTarget:
        target = self._target = RenderTarget(
            self._host, self._stage.size, Sort.UNDERLAY, deep=self._deep
        )
        target.buffer.set_clear_color_active(True)
        target.texture.set_minfilter(core.SamplerState.FT_nearest)
        target.texture.set_magfilter(core.SamplerState.FT_nearest)
        self._copy.set_shader(program(self._host, "screen.vert", "present.frag", {}))
        set_inputs(self._copy, u_picture=target.texture, u_target=WHOLE_TARGET)
        return target
