"""Makes the frames of a simulated film, as a camera with a real shutter and sensor would record them."""

import math
from functools import cached_property, lru_cache

import cv2
import numpy as np

from scene.model.geometry.transforms import Floats
from scene.model.targets import outline_of
from scene.model.video.colour import Encoding

from .paper import Book, Sheet, paper_size, printed
from .paths import TURNS, lens_for
from .places import Place, place_of
from .plan import FilmPlan, between
from .warping import Pixels, projection

ENCODING = Encoding("bt601", full_range=True)
SHUTTER = 1 / 60  # in seconds, unless frames are shorter
NOISE = 1.5  # the standard deviation of the luma's noise, in levels
_TEXELS = 1.5  # a print's texels for each pixel that it covers
_PITCH = 2.2  # how far apart prints are that pass by in turn, in distances of the camera

Planes = tuple[Pixels, Pixels, Pixels]


class Simulator:
    """Films a plan. Nothing is painted until a frame is wanted, and any thread may ask for one."""

    def __init__(self, plan: FilmPlan) -> None:
        self.plan, self.lens = plan, lens_for(plan.size)
        self._sheets = lru_cache(3)(self._printed)  # A book keeps only the pages that are near.
        sizes = [paper_size(each.target) for spread in plan.spreads for each in spread.prints]
        is_in_turn = len(plan.spreads) > 1
        self._is_book = is_in_turn and plan.place != "wall" and np.allclose(sizes, sizes[0], 0.02)
        # Other prints in turn pass by. Where the place is endless, it is the camera that goes along.
        self._goes_along = not (self._is_book or plan.photo or plan.place == "room")
        fars = np.array([getattr(each.path, "distance", 3) for each in plan.spreads])
        self._stops = np.cumsum([0, *(_PITCH * (fars[:-1] + fars[1:]) / 2)]) * (not self._is_book)

    def pose(self, time: float) -> Floats:
        """Returns `camera_from_surface` at a time. Between two spreads, it moves from one's view to the next's."""
        progress, turns = self.plan.progress_at(time), np.array([self.plan.turn_at(time)])
        # The paths of spreads differ only in their places, so their poses can be mixed.
        near = self.plan.spreads[int(progress) : math.ceil(progress) + 1]
        poses = np.concatenate([each.path.poses(turns) for each in near])
        return np.linalg.inv(between(poses, progress % 1))

    def frame(self, number: int) -> Planes:
        """Returns the Y, U and V planes of a frame. Its exposure is centred on its time."""
        time, exposure = number / self.plan.rate, min(SHUTTER, 1 / self.plan.rate)
        ends = []
        for moment in (time - exposure / 2, time + exposure / 2):
            passed = (self._travel(moment) - self._travel(time)) * self._goes_along
            ends.append(self.lens.project(self.pose(moment) @ (-passed, 0, 0, 1)))
        return self._recorded(self._picture(self.pose(time), time), number, ends[1] - ends[0])

    def seen_from(self, pose: Floats, number: int = 0) -> Planes:
        """Returns the planes that a still camera at `camera_from_surface` records. `number` varies the noise."""
        return self._recorded(self._picture(pose, 0), number, np.zeros(2))

    def _picture(self, pose: Floats, time: float) -> Pixels:
        camera, (number, share) = projection(self.lens, pose), self.plan.spread_at(time)
        picture = self._place.picture(camera, self.plan.progress_at(time))
        if self._is_book:
            self._book.draw(picture, camera)
            self._sheets(number + bool(share))[0].draw(picture, camera, 0, 0)
            if share:
                page, eye = self._sheets(number)[0], np.linalg.inv(pose)[:3, 3]
                self._book.draw_turning(picture, camera, eye, page, share)
            return picture
        # At a slant, a print is still in view at the end of its way, so it fades there.
        for at, nearness in [(number, 1 - share), (number + 1, share)][: 1 + bool(share)]:
            shift, opacity = self._stops[at] - self._travel(time), min(5 * nearness, 1)
            for sheet, (_, (x, y)) in zip(
                self._sheets(at), self.plan.spreads[at].prints, strict=True
            ):
                sheet.draw(picture, camera, x + shift, y, opacity)
        return picture

    def _travel(self, time: float) -> float:
        """Returns the metres by which prints have passed by."""
        return float(between(self._stops, self.plan.progress_at(time)))

    def _recorded(self, picture: Pixels, number: int, trail: Floats) -> Planes:
        """Smears a picture along the `trail` that it made in the exposure, and adds noise."""
        width, height = self.plan.size
        luma = _smeared(cv2.cvtColor(picture, cv2.COLOR_RGBA2GRAY), trail)
        half = cv2.resize(picture, (width // 2, height // 2), interpolation=cv2.INTER_AREA)
        _, red, blue = cv2.split(cv2.cvtColor(half, cv2.COLOR_RGB2YCrCb))
        x, y = number * 37 % 64, number * 23 % 61
        luma = cv2.add(luma, self._noise[y : y + height, x : x + width], dtype=cv2.CV_8U)
        return luma, _smeared(blue, trail / 2), _smeared(red, trail / 2)

    def _printed(self, number: int) -> list[Sheet]:
        shadow = None if self._is_book else self.plan.shadow
        prints = self.plan.spreads[number].prints
        return [
            printed(each.target, self._texels(number, at), shadow) for at, each in enumerate(prints)
        ]

    def _texels(self, number: int, at: int) -> Floats:
        """Returns the texels that a print of a spread needs across and down, for its size in the picture."""
        spread = self.plan.spreads[number]
        target, centre = spread.prints[at]
        corners = outline_of(paper_size(target)) + np.array([*centre, 0, 0])
        seen = self.lens.project(corners @ np.linalg.inv(spread.path.poses(TURNS[::4])).mT)
        sides = np.linalg.norm(seen - np.roll(seen, -1, axis=1), axis=2)
        return np.asarray(_TEXELS * sides.reshape(-1, 2).mean(axis=0))

    @cached_property
    def _place(self) -> Place:
        return place_of(self.plan, self.lens, self._stops * self._goes_along)

    @cached_property
    def _book(self) -> Book:
        size = paper_size(self.plan.spreads[0].prints[0].target)
        return Book(size, self._texels(0, 0), self.plan.shadow)

    @cached_property
    def _noise(self) -> Pixels:
        shape = self.plan.size[1] + 64, self.plan.size[0] + 64
        normal = np.random.default_rng(1).standard_normal(shape, np.float32)
        return np.asarray(np.rint(NOISE * normal), np.int8)


def _smeared(plane: Pixels, trail: Floats) -> Pixels:
    """Returns a plane averaged along a line. The kernel has the line's variance, however short that is."""
    length = math.hypot(*trail)
    if length < 0.7:
        return plane
    # Three taps have that variance up to 2.4 pixels. Further apart, taps would add blur of their own.
    count = max(math.ceil(length), 3) | 1
    if length < 2.4:
        places, outer = np.outer((-1, 0, 1), trail / length), length**2 / 24
        weights = np.array([outer, 1 - 2 * outer, outer])
    else:
        places = np.outer((np.arange(count) + 0.5) / count - 0.5, trail)
        weights = np.full(count, 1 / count)
    x, y = (
        np.maximum(1 - np.abs(axis[:, None] - np.arange(-reach, reach + 1)), 0)
        for axis, reach in zip(places.T, np.ceil(np.abs(places).max(axis=0)), strict=True)
    )
    return cv2.filter2D(plane, -1, (y.T * weights) @ x, borderType=cv2.BORDER_REPLICATE)
