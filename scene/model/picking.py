"""Finds the item under the pointer, looking through clear pixels."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from scene.model.geometry.transforms import Floats
from scene.model.timing.timeline import SceneState
from scene.model.video.alpha_layout import Rect

from .item import Item, Visual
from .project import Project
from .screen import screen_matrices

# This gives the alpha of an item, by its number, at a UV.
AlphaAt = Callable[[int, float, float], float]
Point = tuple[float, float]


@dataclass(frozen=True)
class ScreenCamera:
    """Converts between the world and the window's pixels. The picture fills `where` in the window."""

    view: Floats
    projection: Floats
    where: Rect

    @cached_property
    def position(self) -> Floats:
        return np.linalg.inv(self.view)[:3, 3]

    @cached_property
    def of_screen(self) -> "ScreenCamera":
        """The camera that converts between screen space and the same pixels."""
        return ScreenCamera(*screen_matrices(self.where.width / self.where.height), self.where)

    def seeing(self, item: Item | None) -> "ScreenCamera":
        """Returns the camera that an item is drawn with: this one, or that of screen space if it is pinned."""
        return self.of_screen if item and item.screen else self

    def depth(self, point: Floats) -> float:
        return float(-self.view[2] @ (*point, 1))

    def to_screen(self, points: Floats) -> Floats:
        matrix = self.projection @ self.view
        clip = points @ matrix[:, :3].T + matrix[:, 3]
        share = clip[..., :2] / np.maximum(clip[..., 3:], 1e-9) * (0.5, -0.5) + 0.5
        return np.asarray(share * self.where[2:] + self.where[:2])

    def direction(self, pointer: Point) -> Floats:
        """Returns the direction of the ray through a pixel, scaled so that one step is one of depth."""
        x, y = (np.subtract(pointer, self.where[:2]) / self.where[2:] - 0.5) * (2, -2)
        lens = self.projection
        return np.asarray(
            self.view[:3, :3].T @ ((x + lens[0, 2]) / lens[0, 0], (y + lens[1, 2]) / lens[1, 1], -1)
        )

    def pixel_size(self, point: Floats) -> float:
        """Returns how many metres a pixel spans at that point."""
        return float(2 * self.depth(point) / self.projection[1, 1] / self.where.height)


def pick(
    project: Project, scene_state: SceneState, eye: ScreenCamera, pointer: Point, alpha_at: AlphaAt
) -> int | None:
    """Returns the number of the nearest item that shows at that pixel. Pinned items are the nearest."""
    hits: list[tuple[float, int, Visual, Floats]] = []
    rays = {
        each is not eye: (np.append(each.position, 1), np.append(each.direction(pointer), 0))
        for each in (eye, eye.of_screen)
    }
    for number, item in enumerate(project.items):
        shape, is_faint = scene_state.shapes[number], scene_state.opacities[number] < 0.02
        if not item.visual or item.helper or is_faint or not np.linalg.det(shape):
            continue
        start, step = (np.linalg.solve(shape, each)[:3] for each in rays[bool(item.screen)])
        if depth := _depth_of_hit(start, np.where(step == 0, 1e-30, step), is_flat=item.is_flat):
            hits.append((0 if item.screen else depth, number, item.visual, start + depth * step))
    # Depths are rounded, so that among coplanar quads the last in the file wins, as on screen.
    hits.sort(key=lambda hit: (float(f"{hit[0]:.5g}"), -hit[1]))
    for _, number, visual, point in hits:
        if visual.is_hit(project.items[number], point, partial(alpha_at, number)):
            return number
    return None


def _depth_of_hit(start: Floats, step: Floats, *, is_flat: bool) -> float | None:
    """Returns how many steps along a ray it meets the unit quad or box, if it does."""
    if is_flat:
        depth = float(-start[2] / step[2])
        return depth if depth > 0 and np.abs(start + depth * step)[:2].max() <= 0.5 else None
    entry, leave = np.sort([(-0.5 - start) / step, (0.5 - start) / step], axis=0)
    # A box counts as a little further, so that a quad on its face wins.
    return float(entry.max()) * (1 + 1e-4) if 0 < entry.max() <= leave.min() else None
