"""Clicking and dragging in the picture to say where a floor or a wall is."""

import math
from itertools import pairwise

import numpy as np
from imgui_bundle import ImVec2, imgui

from scene.editor.context import Context, ToolChoice
from scene.editor.edits import changes, surfaces
from scene.editor.words import tr
from scene.model.geometry.transforms import Floats, compose
from scene.model.picking import Point
from scene.model.targets import TrackingState
from scene.render.window.controls import Button

from .guides import banner

_PROMPTS = {
    "floor": "Click the surface to stand it on. Esc cancels.",
    "wall": "Click the wall to hang it on. Esc cancels.",
    "three": "Click three dots on the surface, far apart, in any frames. Esc cancels.",
    "grid": "Drag to slide the grid. Shift tilts it and Ctrl turns it. Esc ends.",
}
_DOT, _CHOSEN, _GRID = 0xC0E0FF40, 0xFF40E0FF, 0xB040E0FF  # ABGR
_SNAP_PIXELS = 12
_DEGREES_A_PIXEL = 0.12
_CELLS = 6  # the grid's cells on each side of the origin


class SurfaceTool:
    """The tool that places a plane or an object in the footage. While chosen, it gets the clicks."""

    def __init__(self, context: Context, choice: ToolChoice) -> None:
        self.choice = choice
        self.task, self.anchor = choice
        self._context = context
        self._picks: list[surfaces.Pick] = []
        self._start: tuple[Point, frozenset[str], Floats] | None = None
        self._pose: Floats | None = None

    @property
    def is_dragging(self) -> bool:
        return self._start is not None

    @property
    def has_a_subject(self) -> bool:
        """Whether the scene is tracked and still has the anchor or the selection to act on.

        The editor passes input to the tool only while this holds.
        """
        context = self._context
        planes = surfaces.planes_of(context.project)
        return bool(
            context.view.tracking and (self.anchor in planes if self.anchor else context.item)
        )

    @property
    def _tracking(self) -> TrackingState:
        assert self._context.view.tracking
        return self._context.view.tracking

    def press(self, pointer: Point, held: frozenset[str]) -> None:
        context, view = self._context, self._context.view
        if self.task == "grid":
            if (pose := self._tracking.poses.get(self.anchor)) is not None:
                self._start = pointer, held, pose
        elif self.task == "three":
            pick = surfaces.pick(view.footage_time, self._snapped(pointer))
            in_frame = (old for old in self._picks if old[0] == pick[0])
            if not any(math.dist(old, pick) < _SNAP_PIXELS for old in in_frame):
                self._picks.append(pick)
            if len(self._picks) == 3:
                context.edit(surfaces.through(self.anchor, self._picks))
                context.tool = None
        else:
            self._place_selection(self._snapped(pointer))
            context.tool = None

    def move(self, pointer: Point) -> None:
        if not self._start:
            return
        start, held, pose = self._start
        across, down = np.subtract(pointer, start) * _DEGREES_A_PIXEL
        self._pose = pose.copy()
        if "shift" in held:
            self._pose[:3, :3] = compose((0, 0, 0), (down, 0, -across))[:3, :3] @ pose[:3, :3]
        elif "control" in held:
            self._pose = pose @ compose((0, 0, 0), (0, 2 * across, 0))
        else:
            normal = pose[:3, self._context.view.project.scene.anchors[self.anchor].up_axis]
            rays = self._tracking.tracked.lens.rays(self._pixel(np.array([start, pointer])))
            if (rays @ normal < -0.02).all():
                hits = rays * (pose[:3, 3] @ normal / (rays @ normal))[:, None]
                self._pose[:3, 3] += hits[1] - hits[0]

    def release(self, button: Button) -> None:
        start, pose, view = self._start, self._pose, self._context.view
        self._start = self._pose = None
        if not start or pose is None or button.name != "mouse1":
            return
        anchor = surfaces.planes_of(view.project).get(self.anchor)
        if not anchor or np.allclose(pose, start[2]) or pose[2, 3] >= 0:
            return
        origin = surfaces.pick(view.footage_time, self._project(pose[:3, 3]))
        change = changes.settings(("anchors", self.anchor), {"origin": origin})
        if start[1] & {"shift", "control"}:
            change += surfaces.turned(self.anchor, anchor, view.footage_time, pose)
        self._context.edit(change)

    def draw(self, pointer: Point) -> None:
        view, canvas = self._context.view, imgui.get_background_draw_list()
        if not view.tracking:
            return
        x, y, width, height = view.eye.where
        canvas.push_clip_rect(ImVec2(x, y), ImVec2(x + width, y + height))
        if self.task == "grid":
            self._draw_grid(canvas)
        else:
            for dot in self._on_screen(self._dots()).tolist():
                canvas.add_circle_filled(dot, 2, _DOT, 6)
            here = [each[1:] for each in self._picks if abs(each[0] - view.footage_time) < 2e-3]
            for ring in self._on_screen(np.array([*here, self._snapped(pointer)])).tolist():
                canvas.add_circle(ring, 7, _CHOSEN, 0, 2)
        canvas.pop_clip_rect()
        prompt = tr(_PROMPTS[self.task]) + f" ({len(self._picks)}/3)" * (self.task == "three")
        banner(view.eye.where, prompt)

    def _draw_grid(self, canvas: imgui.ImDrawList) -> None:
        pose = self._tracking.poses.get(self.anchor) if self._pose is None else self._pose
        anchor = self._context.view.project.scene.anchors.get(self.anchor)
        if pose is None or not anchor:
            return
        steps = np.arange(-_CELLS, _CELLS + 1) * np.linalg.norm(pose[:3, 3]) / 10
        across, along = pose[:3, 0], pose[:3, 3 - anchor.up_axis]
        vertices = pose[:3, 3] + steps[:, None, None] * across + steps[:, None] * along
        for row in (*vertices, *vertices.swapaxes(0, 1)):
            line = self._on_screen(self._project(row[row[:, 2] < -0.05])).tolist()
            for start, end in pairwise(line):
                canvas.add_line(start, end, _GRID, 1.5)
        if pose[2, 3] < 0:
            origin = self._on_screen(self._project(pose[:3, 3]))
            canvas.add_circle_filled(origin.tolist(), 5, _CHOSEN)

    def _place_selection(self, pixel: Floats) -> None:
        """Puts the selected object on the surface at a pixel of the backdrop."""
        context, view, item = self._context, self._context.view, self._context.item
        if not item or context.number is None:
            return
        project, tracked = context.project, self._tracking.tracked
        scale = context.value("scale")
        located = tracked.anchors.get(item.anchor or "")
        if tracked.points and not project.scene.background.webcam and item.parent is None:
            spot = surfaces.pick(view.footage_time, pixel)
            context.edit(surfaces.onto_spot(item, project, self.task, spot, scale))
        elif located:
            # A child keeps its parent's anchor, and a webcam has no footage to name a spot in.
            pose, ray = located.pose, tracked.lens.rays(pixel)
            normal = pose[:3, 1 if self.task == "floor" else 2]
            end = surfaces.spot_under(tracked.points(), ray, normal) if tracked.points else None
            if end is None and ray @ normal < 0:
                end = ray * (pose[:3, 3] @ normal) / (ray @ normal)
            if end is not None:
                end = end + normal * changes.height_above_base(item, scale) * (self.task == "floor")
                to_parent = np.linalg.inv(view.eye.view @ view.scene_state.parents[context.number])
                context.set("position", (to_parent @ (*end, 1))[:3].tolist())

    def _dots(self) -> Floats:
        """Returns the room's mapped points that are ahead of the camera, in backdrop pixels."""
        tracked = self._tracking.tracked
        if not tracked.points:
            return np.zeros((0, 2))
        points = tracked.points()
        return self._project(points[points[:, 2] < -0.5 * np.abs(points[:, :2]).max(axis=1)])

    def _project(self, points: Floats) -> Floats:
        """Returns the backdrop pixels of points in the camera's space."""
        return self._tracking.tracked.lens.project(points)

    def _snapped(self, pointer: Point) -> Floats:
        """Returns the backdrop pixel of the dot near the pointer, or else of the pointer itself."""
        dots = self._dots()
        gaps = np.linalg.norm(self._on_screen(dots) - pointer, axis=1)
        return (
            dots[gaps.argmin()] if gaps.min(initial=np.inf) < _SNAP_PIXELS else self._pixel(pointer)
        )

    def _pixel(self, pointer: Point | Floats) -> Floats:
        corner, zoom = self._mapping()
        return np.asarray((pointer - corner) / zoom)

    def _on_screen(self, pixels: Floats) -> Floats:
        corner, zoom = self._mapping()
        return np.asarray(pixels * zoom + corner)

    def _mapping(self) -> tuple[Floats, float]:
        """Returns where the backdrop's corner is in the window, and the size of one of its pixels."""
        size = np.array(self._tracking.tracked.lens.size)
        where = np.array(self._context.view.eye.where)
        zoom = float((where[2:] / size).max())
        return where[:2] + (where[2:] - size * zoom) / 2, zoom
