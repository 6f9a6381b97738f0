"""Keeps text sharp, by drawing it again for its size on screen.

A frame that waits gets exactly what its view needs, whatever came before. A live one shows what
there is, while another thread draws.
"""

import time
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass

import numpy as np

from scene.media.paint.patterns import drawn_asset
from scene.model.drawing import WHOLE, Drawing
from scene.model.geometry.seen_parts import quad_from_part
from scene.model.geometry.transforms import Floats
from scene.model.project import Project
from scene.model.screen import screen_matrices
from scene.model.video.alpha_layout import Asset
from scene.render.drawer import RenderItem
from scene.render.host import Host
from scene.render.video.feed import VideoSource

from .drawing_sizes import Need, Raster, needs
from .residency import Residents
from .streams import Stream

# While a view moves, a picture is kept for as long as it is this many times the size needed.
_GOOD_ENOUGH = 0.75, 2.5
_RESTING_SECONDS = 0.2
# New pictures make the stage start afresh, which is too slow for every tick of a large scene.
_SECONDS_BETWEEN_SWAPS = 0.1
# This wait is long enough for a label that was just edited, so that it is never seen blurred.
_PATIENCE_SECONDS = 0.03


@dataclass(eq=False)
class _User:
    """One text item, with the rasters that it shows and waits for."""

    drawing: Drawing
    counts: bool  # whether it shows a counter
    need: Need | None = None
    needed_since: float = 0.0
    whole: Raster | None = None  # the latest whole raster, which stands in while a close-up moves
    shown: Raster | None = None
    wanted: Raster | None = None


class Drawings:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._users: dict[int, _User] = {}  # by the number of the item
        self._showing: dict[int, _User] = {}
        self._residents: Residents | None = None
        self._known: dict[tuple[Drawing, int], _User] = {}
        self._videos: dict[Raster, VideoSource] = {}
        self._jobs: dict[Raster, Future[Asset]] = {}
        self._pool = ThreadPoolExecutor(1, "draw")
        self._view: object = None
        self._swapped_at = 0.0
        self._is_new = False

    def load(self, project: Project) -> None:
        """Takes on a new version of the scene. Text that has not changed keeps its picture."""
        old, self._known, self._users = self._known, {}, {}
        copies: Counter[Drawing] = Counter()
        for number, item in enumerate(project.items):
            if item.quad and (drawing := item.quad.drawing) and not item.is_shadow:
                key = drawing, copies[drawing]
                copies[drawing] += 1
                self._users[number] = self._known[key] = old.get(key) or _User(
                    drawing, number in project.counting
                )
        self._items, self._residents = project.items, None

    def keep_only(self, residents: Residents) -> bool:
        """Chooses the texts to draw, and forgets those that are not held. Returns whether `sharpened` has changed."""
        if residents is self._residents:
            return False
        self._residents, self._view, before = residents, None, set(self._showing.values())
        self._showing = {at: user for at, user in self._users.items() if at in residents.showing}
        self._is_new |= not before.issuperset(self._showing.values())
        self._are_pinned = np.array([bool(self._items[at].screen) for at in self._showing])
        gone = [user for at, user in self._users.items() if user.shown and at not in residents.held]
        for user in gone:
            user.shown = user.whole = user.wanted = None
        return bool(gone)

    def update(
        self, shapes: Floats, to_clip: Floats, viewport: tuple[int, int], *, exact: bool
    ) -> bool:
        """Rasterises what this view needs. Returns whether `sharpened` has changed.

        `shapes` are those of all the items, and `to_clip` is the camera of those that are not pinned.
        """
        users, now = list(self._showing.values()), time.monotonic()
        if not users:
            return False
        if self._are_pinned.any():
            view, projection = screen_matrices(viewport[0] / viewport[1])
            to_clip = np.where(self._are_pinned[:, None, None], projection @ view, to_clip)
        matrices = to_clip @ shapes[list(self._showing)]
        if self._view != (seen := (matrices.tobytes(), viewport)):
            self._view = seen
            found = needs([user.drawing for user in users], matrices, viewport)
            for user, need in zip(users, found, strict=True):
                if need != user.need:
                    user.need, user.needed_since = need, now
        # A number that has just changed is being watched, so it is never left blurred.
        urgent = {user for user in users if user.counts and not user.whole}
        for user in users:
            user.wanted = _wanted(user, exact or user in urgent, now)
        self._start([user.wanted for user in users])
        wait([self._jobs[user.wanted] for user in urgent if user.wanted in self._jobs])
        if exact or self._is_new:
            wait(self._jobs.values(), None if exact else _PATIENCE_SECONDS)
        may_swap = exact or self._is_new or now > self._swapped_at + _SECONDS_BETWEEN_SWAPS
        self._is_new = False
        before = [user.shown for user in users]
        for user in users:
            raster, is_due = user.wanted, may_swap or user in urgent
            if raster and raster != user.shown and is_due and self._is_ready(raster):
                user.shown, user.whole = raster, raster if raster.part == WHOLE else user.whole
            elif user.shown and user.shown.part != WHOLE and raster != user.shown:
                user.shown = user.whole  # The view may have left that part.
        if has_changed := before != [user.shown for user in users]:
            self._swapped_at = now
        return has_changed

    def sharpened(self, plain: dict[int, RenderItem]) -> list[RenderItem]:
        """Returns the items, with each text's sharper picture in place of its small one."""
        items = dict(plain)
        for number, user in self._users.items():
            if user.shown:
                items[number] = plain[number]._replace(video=self._videos[user.shown])
        return list(items.values())

    def cut(self, shapes: Floats) -> Floats:
        """Returns `shapes`, with each quad that holds only a part of its drawing shrunk to that part."""
        for number, user in self._showing.items():
            if user.shown and user.shown.part != WHOLE:
                shapes = shapes.copy()
                shapes[number] = shapes[number] @ quad_from_part(user.shown.part)
        return shapes

    def release(self) -> None:
        """Frees the pictures that nothing shows. Call it once the stage has the new ones."""
        used = {raster for user in self._users.values() for raster in (user.shown, user.whole)}
        for raster in self._videos.keys() - used:
            self._videos.pop(raster).feed.close()

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        self._users.clear()
        self.release()

    def _start(self, wanted: list[Raster | None]) -> None:
        missing = dict.fromkeys(each for each in wanted if each and each not in self._videos)
        for raster in self._jobs.keys() - missing.keys():
            self._jobs.pop(raster).cancel()
        for raster in (each for each in missing if each not in self._jobs):
            self._jobs[raster] = self._pool.submit(_drawn, raster)

    def _is_ready(self, raster: Raster) -> bool:
        if raster in self._jobs and self._jobs[raster].done():
            asset = self._jobs.pop(raster).result()
            self._videos[raster] = VideoSource(Stream(self._host, asset.clip).feed, asset)
        return raster in self._videos


def _wanted(user: _User, exact: bool, now: float) -> Raster | None:
    """Chooses the raster to show next. Live, a near enough one serves until the view rests."""
    if not user.need:
        return user.whole
    if exact or user.shown == user.need.exact:
        return user.need.exact
    if user.wanted and user.wanted.part == WHOLE and user.wanted != user.whole:
        return user.wanted  # If each size cancelled the last, a steady zoom would never get one.
    low, high = _GOOD_ENOUGH
    if not user.whole or not low <= max(user.whole.pixels) / max(user.need.whole.pixels) <= high:
        return user.need.whole
    return user.need.exact if now > user.needed_since + _RESTING_SECONDS else user.whole


def _drawn(raster: Raster) -> Asset:
    return drawn_asset(raster.drawing.draw(raster.pixels, raster.part))
