"""The places that the simulator films. Each fills the picture, wherever its camera looks."""

import math
from typing import Protocol

import cv2
import numpy as np

from scene.model.geometry.lens import Lens
from scene.model.geometry.transforms import Floats

from . import materials
from .paper import paper_size
from .paths import TURNS, Orbit
from .plan import FilmPlan, Photo, between
from .warping import Panel, Pixels, draw_panel, plane, projection, shaded, warp

_FAR = 1000.0  # in repeats of a texture, which is as good as endless
_ENDLESS = -_FAR, -_FAR, _FAR, _FAR
_X, _Y, _Z = np.eye(3)


class Place(Protocol):
    def picture(self, camera: Floats, progress: float) -> Pixels:
        """Returns what a camera's `projection` shows. `progress` counts the spreads that have passed."""


def place_of(plan: FilmPlan, lens: Lens, stops: Floats) -> Place:
    """Returns a plan's place. `stops` are the metres that the camera has gone along it, at each spread."""
    if plan.photo:
        return _Photographed(plan, lens, plan.photo)
    return _Room(plan) if plan.place == "room" else _Surface(plan, stops)


def _detail(plan: FilmPlan) -> int:
    return 1 + (max(plan.size) > 1000)


def _drawn(panels: list[Panel], camera: Floats, size: tuple[int, int]) -> Pixels:
    picture = np.zeros((size[1], size[0], 4), np.uint8)
    for panel in panels:
        draw_panel(picture, panel, camera, is_first=panel is panels[0])
    return picture


class _Surface:
    """An endless table or wall in a pool of light. A second wall stands where its horizon would be."""

    def __init__(self, plan: FilmPlan, stops: Floats) -> None:
        self._size, self._stops, detail = plan.size, stops, _detail(plan)
        orbits = [each.path for each in plan.spreads if isinstance(each.path, Orbit)]
        sides = [max(paper_size(each.target)) for spread in plan.spreads for each in spread.prints]
        # The grain goes by the print's size, and by the distance from afar, so it is never a blur or a haze.
        repeat, far = 3 * max(sides, default=0.2), max(each.distance for each in orbits)
        repeat *= 2 ** max(math.ceil(math.log2(far / repeat / 2)), 0)
        wall = materials.plaster(detail, 1.0)
        if plan.place == "wall":
            corner = max(plan.depth, 2.5 * far)
            front = Panel(wall, plane((0, 0, 0), repeat * _X / 2, -repeat * _Y / 2), _ENDLESS)
            side = plane(corner * _X, -repeat * _Z, -repeat * _Y)
            behind = Panel(materials.plaster(detail, 0.92), side, (-_FAR, -_FAR, 0, _FAR))
        else:
            corner = max(plan.depth, 1.6 * far)
            top = plane((0.3 * repeat, 0.25 * repeat, 0), repeat * _X, -repeat * _Y)
            front = Panel(materials.table_top(detail), top, _ENDLESS)
            behind = Panel(
                wall, plane(corner * _Y, repeat * _X, -repeat * _Z), (-_FAR, -_FAR, _FAR, 0)
            )
        self._panels = front, behind
        self._pool = -0.25 * far * np.clip(plan.shadow, -1, 1), 1.1 * far
        shares = np.stack(np.meshgrid(*[(np.arange(16) + 0.5) / 16] * 2), axis=2)
        self._cells = np.dstack([shares * plan.size, np.ones((16, 16))])

    def picture(self, camera: Floats, progress: float) -> Pixels:
        (front, behind), travel = self._panels, float(between(self._stops, progress))
        moved = front._replace(matrix=front.matrix - np.outer((travel, 0, 0, 0), (0, 0, 1)))
        picture = _drawn([moved, behind], camera, self._size)
        spots = self._cells @ np.linalg.inv(_on_surface(camera)).T
        (middle, radius), nearness = self._pool, np.maximum(spots[..., 2:], 0)
        aside = np.square(spots[..., :2] - middle * nearness).sum(axis=2)
        near = np.square(radius * nearness[..., 0])
        light = np.float32(255) * (0.8 + 0.2 * near / (near + aside + 1e-12)).astype(np.float32)
        return shaded(picture, cv2.convertScaleAbs(cv2.resize(light, self._size)))


class _Room:
    """A floor and three walls, which stand back for a camera that is far away."""

    def __init__(self, plan: FilmPlan) -> None:
        self._size, detail = plan.size, _detail(plan)
        eyes = np.concatenate([each.path.poses(TURNS)[:, :3, 3] for each in plan.spreads])
        right = max(3, 0.6 * np.abs(eyes).max(), plan.depth)
        left = min(-2 * right, eyes[:, 0].min() - 1)
        depth = max(plan.depth, eyes[:, 1].max() + 1)
        (along, across), (length, height) = materials.FLOOR_SIZE, materials.GALLERY_SIZE
        floor = plane((0, 0, 0), along * _Y, across * _X)
        bounds = -_FAR, (left - 1) / across, (depth + 1) / along, (right + 1) / across
        self._panels = [Panel(materials.floorboards(detail), floor, bounds)]
        # Each wall has a corner, the way that it runs, how far it is drawn, and its brightness.
        # The side walls begin at other pictures, or each would mirror the back one.
        walls = (
            ((right, depth), -_X, (-0.1, (right - left + 1) / length), 1.0),
            ((right, depth + 5), -_Y, (5 / length, _FAR), 0.92),
            ((left, depth + 2), -_Y, (2 / length, _FAR), 0.92),
        )
        for corner, way, (start, end), light in walls:
            matrix = plane((*corner, height), length * way, -height * _Z)
            plain = materials.plaster(detail, light)
            self._panels += [
                Panel(materials.gallery(detail, light), matrix, (start, 0, end, 1)),
                Panel(plain, matrix * (1 / 9, 1 / 3, 1), (9 * start, -_FAR, 9 * end, 0.3)),
            ]

    def picture(self, camera: Floats, progress: float) -> Pixels:
        return _drawn(self._panels, camera, self._size)


class _Photographed:
    """The user's photo, taken to be the surface as the camera sees it from the middle of its path.

    It is enlarged just enough to fill every frame, so no edge of it ever shows.
    """

    def __init__(self, plan: FilmPlan, lens: Lens, photo: Photo) -> None:
        self._size = plan.size
        poses = np.array([each.path.poses(TURNS) for each in plan.spreads])
        middles = np.linalg.inv(poses.mean(axis=1))
        self._shots = np.array([_on_surface(projection(lens, each)) for each in middles])
        corners = np.array([[0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]]) * (*plan.size, 1)
        seen = np.concatenate(
            [
                corners @ self._from(projection(lens, pose), number).T
                for number, path in enumerate(np.linalg.inv(poses))
                for pose in path
            ]
        )
        seen = seen[:, :2] / seen[:, 2:]
        low, high, shape = seen.min(axis=0), seen.max(axis=0), np.array(photo.rgb.shape[1::-1])
        zoom = 1.01 * float(
            ((high - low) / shape).max()
        )  # the frame's pixels for each of the photo's
        kept = np.minimum(np.ceil(1.01 * (high - low) / zoom), shape).astype(int)
        x, y = (shape - kept) // 2
        width, height = (math.ceil(side * min(zoom * 1.2, 2)) for side in kept)
        how = cv2.INTER_AREA if width < kept[0] else cv2.INTER_CUBIC
        crop = cv2.resize(
            photo.rgb[y : y + kept[1], x : x + kept[0]], (width, height), None, 0, 0, how
        )
        self._rgba = cv2.cvtColor(crop, cv2.COLOR_RGB2RGBA)
        scale = (width, height) / (kept * zoom)
        shift = np.divide((width, height), 2) - scale * (low + high) / 2
        self._shots = np.vstack([np.column_stack([np.diag(scale), shift]), (0, 0, 1)]) @ self._shots

    def picture(self, camera: Floats, progress: float) -> Pixels:
        return warp(self._rgba, self._from(camera, progress), self._size, cv2.BORDER_REPLICATE)

    def _from(self, camera: Floats, progress: float) -> Floats:
        """Returns the homography from a camera's pixels to the photo's."""
        return np.asarray(between(self._shots, progress) @ np.linalg.inv(_on_surface(camera)))


def _on_surface(camera: Floats) -> Floats:
    return camera[:, (0, 1, 3)]
