"""What is under the pointer, looking through clear pixels."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scene.model.geometry.transforms import Floats
from scene.model.timing.timeline import SceneState
from scene.model.video.alpha_layout import Rect

from .project import Project

# An item's alpha at a UV.
AlphaAt = Callable[[int, float, float], float]
Point = tuple[float, float]

SOLID_ENOUGH = 0.1


@dataclass(frozen=True)
class ScreenCamera:
    """Between the world and the window's pixels."""

    view: Floats
    projection: Floats
    where: Rect

    @cached_property
    def position(self) -> Floats:
        return np.linalg.inv(self.view)[:3, 3]

    def depth(self, point: Floats) -> float:
        return float(-self.view[2] @ (*point, 1))

    def to_screen(self, points: Floats) -> Floats:
        matrix = self.projection @ self.view
        clip = points @ matrix[:, :3].T + matrix[:, 3]
        share = clip[..., :2] / np.maximum(clip[..., 3:], 1e-9) * (0.5, -0.5) + 0.5
        return np.asarray(share * self.where[2:] + self.where[:2])

    def direction(self, pointer: Point) -> Floats:
        """Of the ray through a pixel, scaled so that its length counts depth."""
        x, y = (np.subtract(pointer, self.where[:2]) / self.where[2:] - 0.5) * (2, -2)
        lens = self.projection
        return np.asarray(
            self.view[:3, :3].T @ ((x + lens[0, 2]) / lens[0, 0], (y + lens[1, 2]) / lens[1, 1], -1)
        )

    def pixel_size(self, point: Floats) -> float:
        """Metres for each pixel at that point."""
        return float(2 * self.depth(point) / self.projection[1, 1] / self.where.height)


def pick(
    project: Project, scene_state: SceneState, eye: ScreenCamera, pointer: Point, alpha_at: AlphaAt
) -> int | None:
    """The number of the nearest item that shows at that pixel."""
    hits: list[tuple[float, int, Point | None]] = []
    origin, direction = np.append(eye.position, 1), np.append(eye.direction(pointer), 0)
    for number, item in enumerate(project.items):
        shape = scene_state.shapes[number]
        if (
            not item.visual
            or item.helper
            or scene_state.opacities[number] < 0.02
            or not np.linalg.det(shape)
        ):
            continue
        start, step = (np.linalg.solve(shape, each)[:3] for each in (origin, direction))
        step = np.where(step == 0, 1e-30, step)
        if item.solid:
            entry, leave = np.sort([(-0.5 - start) / step, (0.5 - start) / step], axis=0)
            if 0 < entry.max() <= leave.min():
                hits.append((float(entry.max()) * (1 + 1e-4), number, None))
            continue
        depth = float(-start[2] / step[2])
        x, y = (start + depth * step)[:2].tolist()
        if depth > 0 and max(abs(x), abs(y)) <= 0.5:
            # A tap between two letters is meant for the text.
            is_solid = item.quad and item.quad.drawing
            hits.append((depth, number, None if is_solid else (x + 0.5, 0.5 - y)))
    # Rounded, so that among coplanar quads the last in the file wins, as it does on screen.
    hits.sort(key=lambda hit: (float(f"{hit[0]:.5g}"), -hit[1]))

    def shows(number: int, uv: Point) -> bool:
        framing = project.items[number].framing
        return framing.covers(*uv) and alpha_at(number, *framing.in_picture(*uv)) > SOLID_ENOUGH

    return next((number for _, number, uv in hits if uv is None or shows(number, uv)), None)
