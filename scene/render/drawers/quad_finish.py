"""Gives quads their grades, and the camera's light, blur and grain."""

from collections.abc import Sequence

from panda3d import core

from scene.model.geometry.transforms import QUAD_CORNERS, Floats
from scene.render.blur import coarsest_texel, measure_blurs
from scene.render.drawer import RenderItem
from scene.render.frame_state import FrameState
from scene.render.grade import Grade
from scene.render.grain import Grain
from scene.render.programs import set_inputs, shared_input
from scene.render.video.surface import Surface

from .quad import Quad


class QuadFinish:
    """The inputs and defines of one quad's shader that follow from its grade and from `match`."""

    def __init__(self, quad: Quad, user: RenderItem) -> None:
        self.quad, self.number, self._item = quad, user.number, user.item
        self._grade = Grade(quad.root, user.number)
        # A glow hides nothing, so the backdrop's own grain shows through it.
        is_plain = user.item.quad and user.item.quad.blend == "normal"
        self._grain = Grain(quad.root) if "grain" in user.item.matches and is_plain else None
        sweep, values = shared_input(core.PTA_LMatrix4f)
        self._sweep = values.reshape(4, 4).T
        blur, self._blur = shared_input(core.PTA_LVecBase3f)
        set_inputs(quad.root, u_sweep=sweep, u_blur=blur)

    def update(self, frame: FrameState) -> None:
        quad, item, appearance = self.quad, self._item, frame.appearances.get(self.number)
        quad.finish = {
            "GRADED": item.is_graded,
            "LIT": bool(appearance and item.is_lit),
            "BLURRED": bool(appearance and "blur" in item.matches),
            "GRAINED": bool(appearance and self._grain),
        }
        grain = appearance and self._grain and self._grain.update(appearance, frame.grain_seed)
        quad.changed("finish", (quad.finish, self._grade.update(frame), grain))

    def blur(self, sweep: Floats, lengths: Floats) -> None:
        if self.quad.changed("blur", (sweep.tobytes(), lengths.tobytes())):
            self._sweep[:], self._blur[:] = sweep, lengths


def finish_quads(finishes: Sequence[QuadFinish], frame: FrameState) -> dict[Surface, float]:
    """Brings those that show up to date, and returns the `blur` that each surface must be prepared for."""
    showing = [each for each in finishes if frame.items.opacities[each.number]]
    for each in showing:
        each.update(frame)
    texels: dict[Surface, float] = {}
    if blurred := [each for each in showing if each.quad.finish["BLURRED"]]:
        blurs = measure_blurs(frame, [each.number for each in blurred], QUAD_CORNERS)
        for each, sweep, lengths in zip(blurred, blurs.sweeps, blurs.lengths, strict=True):
            each.blur(sweep, lengths)
            surface = each.quad.surface
            texels[surface] = max(texels.get(surface, 0), coarsest_texel(*lengths[:2]))
    return texels
