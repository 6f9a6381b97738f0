"""A cached pass for the layers at the back of the picture that do not change, such as a photo.

Software OpenGL pays for every pixel of every layer, so copying them is several times cheaper than
drawing them again under each new video frame.
"""

from collections.abc import Sequence

from panda3d import core

from .drawer import Layer, Order
from .host import Host
from .programs import attach_quad, program, set_inputs
from .target import WHOLE_TARGET, RenderTarget, Sort, TargetFormat

# A slow clip holds a frame for fewer draws than this, so it does not keep going in and out.
_SETTLED_DRAWS = 8


class LayerCache:
    """Draws settled layers once into a target of its own, and copies that in place of clearing `output`."""

    def __init__(self, host: Host, output: RenderTarget) -> None:
        self._host, self._output = host, output
        self._target: RenderTarget | None = None
        self._copy = attach_quad(output.root)
        self._copy.set_bin("fixed", Order.LAYER_CACHE)
        self._cached: list[Layer] = []
        self._history: list[tuple[object, int]] = []  # each layer's state, and its age in draws
        self.clear()

    def clear(self) -> None:
        self._history = []
        self._cache([])

    def update(self, layers: Sequence[Layer], colour: tuple[float, ...], shared: object) -> None:
        """Call before each draw, with the layers from back to front over `colour`.

        `shared` stands for all that they depend on besides their own versions.
        """
        self._output.buffer.set_clear_color(colour)
        history: list[tuple[object, int]] = []
        for place, layer in enumerate(layers):
            state, age = (layer, layer.version, shared), 0
            if place < len(self._history) and self._history[place][0] == state:
                age = self._history[place][1] + 1
            history.append((state, age))
            if age == 0 and self._history:
                break
        self._history = history
        settled = list(layers[: sum(age >= _SETTLED_DRAWS for _, age in history)])
        if settled != self._cached:
            self._cache(settled)

    def close(self) -> None:
        if self._target:
            self._target.close()

    def _cache(self, layers: list[Layer]) -> None:
        for layer in self._cached:
            layer.root.unstash()
        if self._target:
            self._target.root.find_all_matches("layer").detach()
        self._cached = layers
        self._output.buffer.set_clear_color_active(not layers)
        if not layers:
            self._copy.hide()
            return
        target = self._target or self._make_target()
        target.resize(self._output.size)
        target.buffer.set_clear_color(self._output.buffer.get_clear_color())
        for layer in layers:
            holder = target.root.attach_new_node("layer")
            holder.set_state(layer.root.get_parent().get_net_state())
            layer.root.instance_to(holder)
            layer.root.stash()
        target.redraw()
        self._copy.show()

    def _make_target(self) -> RenderTarget:
        format = TargetFormat(deep=self._output.format.deep)
        target = self._target = RenderTarget(
            self._host, self._output.size, Sort.LAYER_CACHE, format
        )
        target.buffer.set_clear_color_active(True)
        target.texture.minfilter = target.texture.magfilter = core.SamplerState.FT_nearest
        self._copy.set_shader(program(self._host, "screen.vert", "present.frag", {}))
        set_inputs(self._copy, u_picture=target.texture, u_target=WHOLE_TARGET)
        return target
