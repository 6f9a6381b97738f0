"""One frame of a scene. Live and offline differ only in their clock and in whether they wait."""

from collections.abc import Hashable

import numpy as np

from scene.media.patterns import checker_asset, placeholder_asset
from scene.media.writer import Drawn
from scene.model.axes import Viewpoint
from scene.model.document import Location
from scene.model.errors import FileError, InputError, Mistake
from scene.model.layout import Asset
from scene.model.playback import Playback
from scene.model.project import Project
from scene.model.timeline import Timeline
from scene.render.host import Host
from scene.render.stage import Look, Stage

from .streams import Stream, close_streams, decoder_threads, stream_key


class FrameStep:
    """With `placeholders`, a clip that fails while playing is replaced and noted in `failures`."""

    def __init__(
        self, host: Host, project: Project, size: tuple[int, int], *, placeholders: bool = False
    ) -> None:
        self.failures: list[Mistake] = []
        self._host = host
        self._placeholders = placeholders
        self._streams: dict[Hashable, Stream] = {}
        self._live_backdrop: Look | None = None
        self.stage = Stage(host, size, deep=project.scene.background.transparent)
        self.load(project)

    def load(self, project: Project, failed: frozenset[Hashable] = frozenset()) -> None:
        """Shows another version of the scene. Clips that it still has keep playing."""
        self.project = project
        self.timeline = Timeline(project)
        self._failed = failed
        self._drawn = [number for number, item in enumerate(project.items) if item.drawn]
        items = [project.items[number] for number in self._drawn]
        background = project.scene.background
        sources = [(item.asset, item.playback()) for item in items]
        backdrop = checker_asset(project.size) if background.checker else project.backdrop
        if backdrop and not background.webcam:
            sources.append((backdrop, Playback(backdrop.clip.times)))
        old, self._streams = self._streams, {}
        threads = decoder_threads(len({asset for asset, playback in sources if playback}))
        opened = [self._open(asset, playback, old, threads) for asset, playback in sources]
        self._keys = [key for key, _ in opened]
        looks = [Look(self._streams[key].feed, asset) for key, asset in opened]
        self._looks = [
            Look(
                look.feed,
                look.asset,
                item.spec.blend,
                item.fills if look.asset is item.asset else {},
            )
            for look, item in zip(looks, items, strict=False)
        ]
        self.stage.set_colour(None if background.transparent else background.color)
        behind = looks[-1] if len(looks) > len(items) else self._live_backdrop
        self.stage.set_looks(self._looks, behind if backdrop else None)
        close_streams(old.values())

    def set_live_backdrop(self, look: Look) -> None:
        self._live_backdrop = look
        self.stage.set_looks(self._looks, look)

    def viewpoint(self) -> Viewpoint:
        width, height = self.project.size
        return self.timeline.viewpoint(width / height)

    def advance(
        self, time: float, *, wait: bool, jumped: bool = False, viewpoint: Viewpoint | None = None
    ) -> None:
        """Readies the stage for the picture at `time`."""
        for stream in self._streams.values():
            stream.request(time, jumped=jumped)
        for key, stream in self._streams.items():
            try:
                stream.refresh(wait=wait)
            except FileError as error:
                self._fail(key, error)
                return self.advance(time, wait=wait, viewpoint=viewpoint)
        moment = self.timeline.at(time)
        viewpoint = viewpoint or self.viewpoint()
        projection = viewpoint.projection(self.stage.size[0] / self.stage.size[1])
        drawn = np.array(self._drawn, int)
        self.stage.compose(
            moment.quads[drawn], moment.opacities[drawn], viewpoint.view(), projection
        )
        return None

    def picture_at(self, time: float) -> Drawn:
        self.advance(time, wait=True, jumped=True)
        self.stage.draw()
        return self.stage.target.read()

    def counts(self) -> dict[str, dict[str, int]]:
        """Frames shown and dropped, by the name of each clip object."""
        items = (self.project.items[number] for number in self._drawn)
        pairs = zip(items, self._keys, strict=False)
        return {item.name: self._streams[key].counts() for item, key in pairs if item.spec.video}

    def close(self) -> None:
        self.stage.close()
        close_streams(self._streams.values())

    def _open(
        self,
        asset: Asset | None,
        playback: Playback | None,
        old: dict[Hashable, Stream],
        threads: int,
    ) -> tuple[Hashable, Asset]:
        if asset is None or stream_key(asset.clip, playback) in self._failed:
            asset, playback = placeholder_asset(), None
        key = stream_key(asset.clip, playback)
        if key not in self._streams:
            self._streams[key] = (
                old.pop(key) if key in old else Stream(self._host, asset.clip, playback, threads)
            )
        return key, asset

    def _fail(self, key: Hashable, error: FileError) -> None:
        project, place = self.project, self._keys.index(key)
        location: Location = ("background",)
        if place < len(self._drawn):
            location = (*project.items[self._drawn[place]].location, "video")
        mistake = project.document.file_mistake(location, error)
        if not self._placeholders:
            raise InputError(mistake) from error
        self.failures.append(mistake)
        self.load(project, self._failed | {key})
