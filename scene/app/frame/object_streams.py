"""The drawn items of a project, each with its stream of pictures."""

import math
from collections.abc import Hashable

from scene.media.alpha.choose_layout import whole_asset
from scene.media.decode.clips import decoder_threads
from scene.media.decode.player import Commons
from scene.media.paint.patterns import placeholder_asset
from scene.model.errors import FileError, InputError, Mistake
from scene.model.item import Item
from scene.model.project import Project
from scene.model.timing.director import ClockStates, Director
from scene.render.host import Host
from scene.render.stage import Look

from .streams import Stream, close_streams, stream_key

_PICKING_CELLS = 96


class ObjectStreams:
    """When `live`, a clip that fails while playing is replaced and noted in `failures`.

    `span` is the seconds that will be drawn, once and in order, if that is all.
    """

    _project: Project

    def __init__(self, host: Host, *, live: bool, span: float | None = None) -> None:
        self.failures: list[Mistake] = []
        self.looks: dict[int, Look] = {}  # by the number of the item
        self.quads: list[int] = []
        self.effects: list[int] = []
        self.solids: list[int] = []
        self._host = host
        self.commons = Commons()
        self._span = span
        self._is_live = live
        self._streams: dict[Hashable, tuple[Stream, list[Item], int]] = {}
        self._failed: set[Hashable] = set()

    def load(self, project: Project, director: Director) -> list[Stream]:
        """Clips that are still in the scene keep playing. Returns the streams to close."""
        if self._failed and project.document is not self._project.document:
            self._failed.clear()  # A clip that was moved away may be back.
        self._project = project
        quads = {number: item.quad for number, item in enumerate(project.items) if item.quad}
        self.solids = [number for number, item in enumerate(project.items) if item.solid]
        threads = decoder_threads(len({quad.asset for quad in quads.values() if quad.playback}))
        old, self._streams, self.looks = self._streams, {}, {}
        for number, quad in quads.items():
            item, clock = project.items[number], director.clock_of[number]
            asset, playback, fills = quad.asset, quad.playback, quad.fills
            if asset is None or asset.clip.identity in self._failed:
                asset, playback, fills = placeholder_asset(), None, {}
            key = stream_key(asset.clip, playback, director.clocks[clock])
            if key not in self._streams:
                stream = (
                    old.pop(key)[0]
                    if key in old
                    else Stream(
                        self._host,
                        asset.clip,
                        playback,
                        threads,
                        self.commons,
                        is_kept_live=self._is_live,
                    )
                )
                self._streams[key] = stream, [], clock
            stream, users, _ = self._streams[key]
            users.append(item)
            if stream.player and playback:
                stream.player.keeps = self._span is None or (
                    playback.repeats and self._span > 1.2 * playback.period
                )
            if item.effect and asset is item.asset:
                self.looks[number] = Look(
                    stream.feed,
                    whole_asset(asset.clip),
                    effect=item.effect,
                    cover=project.cover_of(item),
                )
            else:
                caster = project.caster(item)
                self.looks[number] = Look(
                    stream.feed,
                    asset,
                    quad.blend,
                    fills,
                    None,
                    caster.framing,
                    project.cover_of(item),
                )
        self.quads = [number for number, look in self.looks.items() if not look.effect]
        self.effects = [number for number, look in self.looks.items() if look.effect]
        return [stream for stream, _, _ in old.values()]

    def cycle(self) -> float:
        """The seconds after which every clip is back at the same frame, if all are kept loops. Else 0."""
        players = [stream.player for stream, _, _ in self._streams.values() if stream.player]
        if not all(each.keeps and each.playback.repeats for each in players):
            return 0
        periods = [each.playback.period for each in players]
        longest = max(periods, default=0)
        return longest if all(abs(math.remainder(longest, each)) < 1e-6 for each in periods) else 0

    def request(self, clock_states: ClockStates, *, jumped: bool) -> None:
        for stream, _, clock in self._streams.values():
            stream.request(clock_states.elapsed[clock], jumped=jumped)

    def refresh(self, *, wait: bool) -> bool:
        """False if a clip failed, and the project has to be loaded again."""
        for stream, users, _ in self._streams.values():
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
        """Of the frame that item `number` is showing."""
        from scene.media.alpha.unpack import resized, unpack  # OpenCV takes a while to import.

        look = self.looks[number]
        if look.feed.picture is None:
            return 0.0
        # Coarse, so that a thin line or a spark can be hit.
        asset = (look.effect and self._project.items[number].asset) or look.asset
        if kept := look.feed.kept_size(asset):
            pixel = resized(look.feed.reduced(kept).pixels, (_PICKING_CELLS,) * 2) / 255
        else:
            pixel = unpack(asset, look.feed.picture.whole(), (_PICKING_CELLS,) * 2)
        pixel = pixel[
            min(int(v * _PICKING_CELLS), _PICKING_CELLS - 1),
            min(int(u * _PICKING_CELLS), _PICKING_CELLS - 1),
        ]
        return float(pixel[3] if look.blend == "normal" else pixel[:3].max())

    def dropped(self) -> int:
        return sum(stream.counts()["dropped"] for stream, _, _ in self._streams.values())

    def counts(self) -> dict[str, dict[str, int]]:
        """Frames shown and dropped, by the name of each clip object."""
        streams = self._streams.values()
        return {
            item.name: stream.counts()
            for stream, users, _ in streams
            for item in users
            if (item.playback or not item.asset) and not item.helper
        }

    def close(self) -> None:
        close_streams(stream for stream, _, _ in self._streams.values())
