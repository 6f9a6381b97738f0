"""The passes that follow the resolving of a frame: a chroma key's rim, then choke, feather and mask."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from panda3d import core

from scene.model.video.alpha_layout import Asset, ChromaKey, Rect
from scene.model.video.colour import Pixels
from scene.model.video.framing import Framing
from scene.model.video.matte_filters import Blur, Offsets, Refiner
from scene.render.host import Host
from scene.render.programs import attach_quad, program, set_inputs
from scene.render.target import WHOLE_TARGET, RenderTarget, Sort, TargetFormat

from .plane_uniforms import decoding_inputs

Size = tuple[int, int]


def needs_passes(asset: Asset) -> bool:
    return bool(asset.tools) or isinstance(asset.layout.key, ChromaKey)


@dataclass(frozen=True, eq=False)
class _Pass:
    """One draw of `matte.frag`, which is given a target only when another pass reads it."""

    size: Size
    defines: dict[str, int]
    layers: dict[str, "_Layer"]
    taps: list[tuple[float, float, float]] = field(default_factory=list)


@dataclass(frozen=True)
class _Layer:
    """An image as a pass reads it: a rectangle of a texture, or of another pass's result."""

    source: core.Texture | _Pass
    rect: Rect
    is_still: bool  # whether it is the same in every frame
    scale: float = 1.0  # its pixels to one of the reader's


class MattePasses:
    """The passes from a resolved frame, which is drawn into `first`, to the refined one in `last`.

    Its filters are those of `model/video/matte_filters.py`.
    """

    def __init__(self, host: Host, asset: Asset, last: RenderTarget) -> None:
        self._host, self._whole = host, last.size
        self.first = whole = RenderTarget(host, last.size, Sort.MATTE, last.format)
        self._targets: dict[_Pass, RenderTarget] = {}
        self._each_frame = [self.first]
        if isinstance(asset.layout.key, ChromaKey):
            whole = last
            if asset.tools:
                whole = RenderTarget(host, last.size, Sort.MATTE + 1, last.format)
                self._each_frame.append(whole)
            rim = attach_quad(whole.root)
            rim.set_shader(program(host, "screen.vert", "rim.frag", {"CHROMA_KEY": 1}))
            set_inputs(rim, **decoding_inputs(asset), u_target=WHOLE_TARGET)
            set_inputs(rim, u_unkeyed=self.first.texture, u_texel=tuple(np.divide(1, last.size)))
        if not asset.tools:
            return
        shown = Framing(asset.tools.window).pixels(last.size)
        self._size = int(shown.width), int(shown.height)
        frame = _Layer(whole.texture, shown, is_still=False)
        result = Refiner(self, asset, last.size)(frame)
        final = result.source
        if not isinstance(final, _Pass):
            final = _Pass(self._size, {}, {"image": result})
        self._attach(final, last, (-shown.x, -shown.y, *last.size))

    def redraw(self) -> None:
        for target in self._each_frame:
            target.redraw()

    def close(self) -> None:
        for target in {*self._each_frame, *self._targets.values()}:
            target.close()

    def matte(self, alpha: Pixels) -> _Layer:
        texture = core.Texture("mask")
        texture.setup_2d_texture(*self._size, core.Texture.T_unsigned_byte, core.Texture.F_alpha)
        texture.set_ram_image(np.rint(alpha * 255).astype(np.uint8).tobytes())
        return _Layer(texture, Rect(0, 0, *self._size), is_still=True)

    def extreme(
        self, image: _Layer, offsets: Offsets, share: float, *, grows: bool, is_framed: bool
    ) -> _Layer:
        defines = {"EXTREME": 1, "GROWS": grows, "FRAMED": is_framed}
        taps = [(float(x), float(y), share) for x, y in offsets]
        return _result(_Pass(self._size, defines, {"image": image}, taps))

    def blurred(self, image: _Layer, blur: Blur) -> _Layer:
        size = self._size
        for _ in range(blur.halvings):
            size = (size[0] + 1) // 2, (size[1] + 1) // 2
            image = _result(_Pass(size, {}, {"image": replace(image, scale=2)}))
        for x, y in ((1.0, 0.0), (0.0, 1.0)):
            weights = enumerate(blur.weights, -(len(blur.weights) // 2))
            taps = [(x * step, y * step, weight) for step, weight in weights]
            image = _result(_Pass(size, {}, {"image": image}, taps))
        return replace(image, scale=0.5**blur.halvings)

    def with_alpha(self, picture: _Layer, matte: _Layer, fill: _Layer) -> _Layer:
        layers = {"image": picture, "matte": matte, "fill": fill}
        return _result(_Pass(self._size, {"WITH_ALPHA": 1}, layers))

    def multiplied(self, image: _Layer, matte: _Layer) -> _Layer:
        return _result(_Pass(self._size, {"MULTIPLIED": 1}, {"image": image, "matte": matte}))

    def _attach(self, draw: _Pass, target: RenderTarget, area: tuple[float, ...]) -> None:
        inputs: dict[str, Any] = {"u_target": WHOLE_TARGET, "u_area": area, "u_size": draw.size}
        for name, layer in draw.layers.items():
            texture, size = self._texture(layer)
            corner, extent = np.divide(layer.rect[:2], size), np.divide(layer.rect[2:], size)
            texel = np.divide(1, size)
            inputs |= {
                f"u_{name}": texture,
                f"u_{name}Map": (*corner, *texel * layer.scale),
                f"u_{name}Rect": (*corner + texel / 2, *corner + extent - texel / 2),
            }
        if draw.taps:
            inputs["u_taps"] = [core.LVecBase4f(*tap, 0) for tap in draw.taps]
        quad = attach_quad(target.root)
        defines = draw.defines | {"TAPS": len(draw.taps)}
        quad.set_shader(program(self._host, "screen.vert", "matte.frag", defines))
        set_inputs(quad, **inputs)

    def _texture(self, layer: _Layer) -> tuple[core.Texture, Size]:
        """Returns a layer's texture and its size. A pass's target comes after those that it reads."""
        draw = layer.source
        if not isinstance(draw, _Pass):
            return draw, self._size if layer.is_still else self._whole
        if draw not in self._targets:
            for each in draw.layers.values():
                self._texture(each)
            # Half floats keep the colour of a blur's faint edge, which is divided by its alpha.
            format = TargetFormat(deep=not (layer.is_still or "EXTREME" in draw.defines))
            sort = Sort.MATTE + 2 + len(self._targets)
            target = self._targets[draw] = RenderTarget(self._host, draw.size, sort, format)
            self._attach(draw, target, (0, 0, *draw.size))
            if layer.is_still:
                target.redraw()
            else:
                self._each_frame.append(target)
        return self._targets[draw].texture, draw.size


def _result(draw: _Pass) -> _Layer:
    is_still = all(layer.is_still for layer in draw.layers.values())
    return _Layer(draw, Rect(0, 0, *draw.size), is_still)
