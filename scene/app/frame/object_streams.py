"""Gives each item that shows a clip or a still its stream of frames."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import NamedTuple

from scene.media.alpha.choose_layout import whole_asset
from scene.media.decode.clips import decoder_threads
from scene.media.decode.frame_cache import FrameCache
from scene.media.decode.scheduler import DecodeScheduler
from scene.media.paint.patterns import placeholder_asset
from scene.model.errors import FileError, InputError, Mistake
from scene.model.item import Item
from scene.model.project import Project
from scene.model.timing.director import ClockStates, Director
from scene.model.timing.playback import Playback
from scene.model.video.clip import Clip
from scene.render.drawer import RenderItem
from scene.render.host import Host
from scene.render.video.feed import VideoSource

from .streams import Stream, close_streams, stream_key

_PICKING_CELLS = 96  # Picking is coarse, so that a thin line or a spark can be hit.


class _Shared(NamedTuple):
    stream: Stream
    clock: int
    users: list[Item]


class ObjectStreams:
    """The streams of a project's items. When `live`, a clip that fails is replaced and noted in `failures`.

    `span` is the seconds that will be drawn, once and in order, if that is all.
    """

    _project: Project

    def __init__(self, host: Host, *, live: bool, span: float | None = None) -> None:
        self.failures: list[Mistake] = []
        self.items: dict[int, RenderItem] = {}  # those with a visual, by their numbers
        self.cache = FrameCache()
        self._host, self._span, self._is_live = host, span, live
        self._scheduler = DecodeScheduler()
        self._streams: dict[Hashable, _Shared] = {}
        self._failed: set[Hashable] = set()

    def load(self, project: Project, director: Director) -> list[Stream]:
        """Opens the streams of a new version of the scene, and returns those that are left to close.

        Clips that are still in the scene keep playing.
        """
        if self._failed and project.document is not self._project.document:
            self._failed.clear()  # A clip that was moved away may be back.
        self._project = project
        playing = {item.asset for item in project.items if item.quad and item.quad.playback}
        threads = decoder_threads(len(playing))
        old, self._streams, self.items = self._streams, {}, {}
        for number, item in enumerate(project.items):
            if not (quad := item.quad):
                if item.visual:
                    self.items[number] = RenderItem(number, item, mask=project.mask_of(item))
                continue
            asset, playback, clock = quad.asset, quad.playback, director.clock_of[number]
            # The room round someone must not reach a recording while their cut-out is awaited.
            is_uncut = asset and asset.awaits_its_matte
            if asset is None or is_uncut or asset.clip.identity in self._failed:
                asset = placeholder_asset("not cut out yet") if is_uncut else placeholder_asset()
                playback = None
                item = replace(item, visual=replace(quad, fills={}, effect=None))
            key = stream_key(asset.clip, playback, director.clocks[clock])
            if key not in self._streams:
                stream = (
                    old.pop(key)[0] if key in old else self._open(asset.clip, playback, threads)
                )
                self._streams[key] = _Shared(stream, clock, [])
            stream, _, users = self._streams[key]
            users.append(item)
            if stream.caching and playback:
                stream.caching.is_enabled = self._span is None or (
                    playback.repeats and self._span > 1.2 * playback.period
                )
            # An effect unpacks the clip by itself.
            video = VideoSource(stream.feed, whole_asset(asset.clip) if item.effect else asset)
            self.items[number] = RenderItem(
                number, item, video, item.framing, project.mask_of(item)
            )
        return [each.stream for each in old.values()]

    def request(self, clock_states: ClockStates, *, jumped: bool) -> None:
        for stream, clock, _ in self._streams.values():
            stream.request(clock_states.elapsed[clock], jumped=jumped)

    def refresh(self, *, wait: bool) -> bool:
        """Shows each stream's frame. Returns False if a clip failed, and the project must be loaded again."""
        for stream, _, users in self._streams.values():
            try:
                stream.refresh(wait=wait)
            except FileError as error:
                mistake = self._project.document.file_mistake(users[0].source_location, error)
                if not self._is_live:
                    raise InputError(mistake) from error
                self.failures.append(mistake)
                self._failed.add(stream.feed.clip.identity)
                return False
        return True

    def alpha_at(self, number: int, u: float, v: float) -> float:
        """Returns the alpha, or a glow's brightness, at a UV of the frame that item `number` shows."""
        return self.alpha_of(number)(u, v)

    def alpha_of(self, number: int) -> Callable[[float, float], float]:
        """Returns `alpha_at` for one item's current frame, which is unpacked once for many UVs."""
        from scene.media.alpha.unpack import resized, unpack  # OpenCV takes a while to import.

        _, item, video, _, _ = self.items[number]
        if not (item.quad and video and video.feed.frame):
            return lambda _u, _v: 0.0
        feed, asset = video.feed, (item.effect and item.asset) or video.asset
        if reduction := feed.stand_in(asset):
            pixels = resized(feed.reduced(reduction).pixels, (_PICKING_CELLS,) * 2) / 255
        else:
            pixels = unpack(asset, feed.picture(), (_PICKING_CELLS,) * 2)
        is_glow = item.quad.blend != "normal" and not item.effect
        cells = pixels[..., :3].max(axis=2) if is_glow else pixels[..., 3]
        last = _PICKING_CELLS - 1
        return lambda u, v: float(cells[*(min(int(at * _PICKING_CELLS), last) for at in (v, u))])

    def dropped(self) -> int:
        return sum(each.stream.counts()["dropped"] for each in self._streams.values())

    def counts(self) -> dict[str, dict[str, int]]:
        """Returns the frames shown and dropped, by the name of each clip object."""
        return {
            item.name: stream.counts()
            for stream, _, users in self._streams.values()
            for item in users
            if (item.playback or not item.asset) and not item.helper
        }

    def close(self) -> None:
        close_streams(each.stream for each in self._streams.values())

    def _open(self, clip: Clip, playback: Playback | None, threads: int) -> Stream:
        return Stream(
            self._host, clip, playback, threads, self._scheduler, self.cache, is_live=self._is_live
        )
