"""The targets of the shadow map: the one that casters are drawn into, and the levels of its blur."""

from panda3d import core

from scene.model.geometry.shadow_map import BLUR_STEPS

from .host import Host
from .programs import attach_quad, program, set_inputs, shared_input
from .target import RenderTarget, Sort, TargetFormat

_DARKEST = core.ColorBlendAttrib.make(
    core.ColorBlendAttrib.M_max, core.ColorBlendAttrib.O_one, core.ColorBlendAttrib.O_one
)


class ShadowMap:
    """Keeps the darkest of the nodes under `root` at each texel, and blurs that by height."""

    def __init__(self, host: Host, *, multisample: bool) -> None:
        self.format = TargetFormat(multisample=multisample)
        self._targets = [_target(host, 0, self.format)]
        self.root = self._targets[0].root
        self.root.set_attrib(_DARKEST, 1)
        used, self._used = shared_input(core.PTA_LVecBase2f)
        for step in BLUR_STEPS:
            # In 8 bits, the faint rim of a wide blur would waver as it moves.
            target = _target(host, len(self._targets), TargetFormat(deep=step.level > 1))
            defines = {"DOUBLING": step.own is not None}
            attach_quad(target.root).set_shader(
                program(host, "shadow_blur.vert", "shadow_blur.frag", defines)
            )
            source, own = self._targets[-1], self._targets[step.own or 0]
            set_inputs(target.root, u_used=used, u_source=source.texture, u_own=own.texture)
            self._targets.append(target)
        self._size = 0, 0

    def redraw(
        self, size: tuple[int, int], used: tuple[float, float], *, is_soft: bool
    ) -> dict[str, core.Texture]:
        """Draws a map of `size`, and returns the inputs that shadow_patch.frag reads it by.

        Only the first `used` texels each way may have a shadow.
        """
        if size != self._size:
            self._size = width, height = size
            self._targets[0].resize(size)
            set_inputs(self.root, u_mapSize=size)
            for target, (level, reach, _) in zip(self._targets[1:], BLUR_STEPS, strict=True):
                target.resize((width >> level, height >> level))
                set_inputs(target.root, u_step=(reach / width, reach / height, level))
        self._used[:] = min(used[0] / size[0], 1), min(used[1] / size[1], 1)
        drawn = self._targets if is_soft else self._targets[:1]
        for target in drawn:
            target.redraw()
        return {"u_own": drawn[0].texture, "u_source": drawn[-1].texture}

    def close(self) -> None:
        for target in self._targets:
            target.close()


def _target(host: Host, place: int, format: TargetFormat) -> RenderTarget:
    target = RenderTarget(host, (1, 1), Sort.SHADOWS + place, format)
    target.buffer.set_clear_color_active(True)
    target.buffer.set_clear_color((0, 0, 0, 0))
    target.texture.minfilter = target.texture.magfilter = core.SamplerState.FT_linear
    return target
