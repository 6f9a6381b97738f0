"""Keeps text sharp, by drawing it again for its size on screen.

A frame that waits gets exactly what its view needs, whatever came before. A live one shows what
there is, while another thread draws.
"""

import time
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace

from scene.media.paint.patterns import drawn_asset
from scene.model.drawing import WHOLE, Drawing
from scene.model.geometry.seen_parts import quad_from_part
from scene.model.geometry.transforms import Floats
from scene.model.project import Project
from scene.model.video.alpha_layout import Asset
from scene.render.host import Host
from scene.render.stage import Look

from .drawing_sizes import Need, Sheet, needs
from .streams import Stream

# While a view moves, a picture is kept for as long as it is this many times the size needed.
_GOOD_ENOUGH = 0.75, 2.5
_RESTING_SECONDS = 0.2
# New pictures make the stage start afresh, which is too slow for every tick of a large scene.
_SECONDS_BETWEEN_SWAPS = 0.1
# Long enough for a label that was just edited, so that it is never seen blurred.
_PATIENCE_SECONDS = 0.03


@dataclass
class _User:
    drawing: Drawing
    need: Need | None = None
    needed_since: float = 0.0
    whole: Sheet | None = None  # the latest, which stands in while a close-up moves
    shown: Sheet | None = None
    wanted: Sheet | None = None


class Drawings:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._users: dict[int, _User] = {}  # by the number of the item
        self._known: dict[tuple[Drawing, int], _User] = {}
        self._streams: dict[Sheet, tuple[Stream, Asset]] = {}
        self._jobs: dict[Sheet, Future[Asset]] = {}
        self._pool = ThreadPoolExecutor(1, "draw")
        self._view: object = None
        self._swapped_at = 0.0
        self._is_new = False

    def load(self, project: Project) -> None:
        """Text that has not changed keeps its picture."""
        old, self._known, self._users = self._known, {}, {}
        copies: Counter[Drawing] = Counter()
        for number, item in enumerate(project.items):
            if item.quad and (drawing := item.quad.drawing) and item.quad.blend != "shadow":
                key = drawing, copies[drawing]
                copies[drawing] += 1
                self._users[number] = self._known[key] = old.get(key) or _User(drawing)
        self._view, self._is_new = None, bool(self._known.keys() - old.keys())

    def update(
        self, shapes: Floats, to_clip: Floats, viewport: tuple[int, int], *, exact: bool
    ) -> bool:
        """True if `looks` has changed. `shapes` are those of all the items."""
        users, now = list(self._users.values()), time.monotonic()
        if not users:
            return False
        matrices = to_clip @ shapes[list(self._users)]
        if self._view != (view := (matrices.tobytes(), viewport)):
            self._view = view
            found = needs([user.drawing for user in users], matrices, viewport)
            for user, need in zip(users, found, strict=True):
                if need != user.need:
                    user.need, user.needed_since = need, now
        for user in users:
            user.wanted = _wanted(user, exact, now)
        self._start([user.wanted for user in users])
        if exact or self._is_new:
            wait(self._jobs.values(), None if exact else _PATIENCE_SECONDS)
        may_swap = exact or self._is_new or now > self._swapped_at + _SECONDS_BETWEEN_SWAPS
        self._is_new = False
        before = [user.shown for user in users]
        for user in users:
            sheet = user.wanted
            if sheet and sheet != user.shown and may_swap and self._is_ready(sheet):
                user.shown, user.whole = sheet, sheet if sheet.part == WHOLE else user.whole
            elif user.shown and user.shown.part != WHOLE and sheet != user.shown:
                user.shown = user.whole  # The view may have left that part.
        if has_changed := before != [user.shown for user in users]:
            self._swapped_at = now
        return has_changed

    def looks(self, plain: dict[int, Look]) -> list[Look]:
        """`plain`, with the sharper pictures in their places."""
        looks = dict(plain)
        for number, user in self._users.items():
            if user.shown:
                stream, asset = self._streams[user.shown]
                looks[number] = replace(plain[number], feed=stream.feed, asset=asset)
        return list(looks.values())

    def cut(self, shapes: Floats) -> Floats:
        """A quad whose picture has only a part of its drawing shrinks to that part."""
        for number, user in self._users.items():
            if user.shown and user.shown.part != WHOLE:
                shapes = shapes.copy()
                shapes[number] = shapes[number] @ quad_from_part(user.shown.part)
        return shapes

    def release(self) -> None:
        """Frees the pictures that nothing shows. Call it once the stage has the new looks."""
        used = {sheet for user in self._users.values() for sheet in (user.shown, user.whole)}
        for sheet in self._streams.keys() - used:
            self._streams.pop(sheet)[0].feed.close()

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        self._users.clear()
        self.release()

    def _start(self, wanted: list[Sheet | None]) -> None:
        missing = dict.fromkeys(each for each in wanted if each and each not in self._streams)
        for sheet in self._jobs.keys() - missing.keys():
            self._jobs.pop(sheet).cancel()
        for sheet in (each for each in missing if each not in self._jobs):
            self._jobs[sheet] = self._pool.submit(_drawn, sheet)

    def _is_ready(self, sheet: Sheet) -> bool:
        if sheet in self._jobs and self._jobs[sheet].done():
            asset = self._jobs.pop(sheet).result()
            self._streams[sheet] = Stream(self._host, asset.clip, None, 1), asset
        return sheet in self._streams


def _wanted(user: _User, exact: bool, now: float) -> Sheet | None:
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


def _drawn(sheet: Sheet) -> Asset:
    return drawn_asset(sheet.drawing.draw(sheet.pixels, sheet.part))
