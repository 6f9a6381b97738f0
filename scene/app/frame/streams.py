"""Pairs each playing clip with its feed. Objects that show one clip in step share a pair."""

from collections import Counter
from collections.abc import Hashable, Iterable

from scene.media.decode.clips import first_picture, picture_at
from scene.media.decode.frame_cache import CachingPlayer, FrameCache
from scene.media.decode.player import Player
from scene.media.decode.scheduler import DecodeScheduler
from scene.model.timing.playback import Playback
from scene.model.video.clip import Clip, Picture
from scene.model.video.frame import Frame
from scene.model.video.reduction import Reduced, Reduction
from scene.render.host import Host
from scene.render.video.feed import Feed
from scene.render.video.mapped import MappedUploader
from scene.render.video.uploaders import PlaneUploader


class Stream:
    """A feed and the player that fills it. A still has no player.

    While it is closed, it holds no thread, frame or texture, and it can be opened again.
    """

    def __init__(
        self,
        host: Host,
        clip: Clip,
        playback: Playback | None = None,
        scheduler: DecodeScheduler | None = None,
        cache: FrameCache | None = None,
        *,
        is_live: bool = False,
        is_open: bool = True,
    ) -> None:
        self.feed = feed = make_feed(host, clip)
        # On a GPU, reducing costs time. It pays only where it lets the window cache a loop.
        self._reduces_to_cache = bool(
            is_live and playback and playback.is_short_loop and not feed.may_reduce
        )
        self.playback = playback if len(clip.times) > 1 else None
        self.is_open = False
        self.caching: CachingPlayer | None = None
        self._scheduler, self._cache = scheduler, cache
        self._earlier_counts = Counter(shown=int(not self.playback), dropped=0)
        if is_open:
            self.open()

    @property
    def player(self) -> Player | None:
        return self.caching.player if self.caching else None

    def open(self, threads: int = 1) -> None:
        """Starts the decoder, with that many threads of its own, or shows the still."""
        feed = self.feed
        feed.may_reduce |= self._reduces_to_cache
        if playback := self.playback:
            cache = self._cache or FrameCache()
            self.caching = CachingPlayer(feed.clip, playback, threads, feed, self._scheduler, cache)
        else:
            feed.show(Frame(0, first_picture(feed.clip)))
        self.is_open = True

    def request(self, elapsed: float, *, jumped: bool) -> None:
        """Asks for the frame that is due at `elapsed` on the object's clock."""
        if not self.caching:
            return
        self.caching.follow_formats(is_live=not self.feed.is_exact)
        if self._reduces_to_cache and self.caching.is_refused:
            self.feed.may_reduce &= self.feed.formats.planes
        player = self.caching.player
        player.request(player.playback.position_at(elapsed), jumped=jumped)

    def refresh(self, *, wait: bool) -> None:
        """Shows the requested frame or, unless waiting, the latest one that is ready."""
        self.feed.is_exact = wait
        if self.player and (frame := self.player.take(wait=wait)):
            self.feed.show(frame)

    def catch_up(self, seconds: float) -> None:
        """Waits a little for the requested frame. Until that comes, nothing shows instead of an old one."""
        if self.player and not self.player.catch_up(seconds):
            self.feed.clear()

    def counts(self) -> dict[str, int]:
        """Returns the frames shown and dropped, over all the times that it has been open."""
        counts = self._earlier_counts.copy()
        counts.update(self.player.counts() if self.player else {})
        return dict(counts)

    def close(self) -> None:
        if self.caching:
            self._earlier_counts = Counter(self.counts())
            self.caching.close()
        self.feed.close()
        self.caching, self.is_open = None, False


def make_feed(host: Host, clip: Clip) -> Feed:
    uploader = MappedUploader(host) if host.upload == "mapped" else PlaneUploader()
    feed = Feed(clip, uploader, _reduced, picture_at)
    feed.may_reduce = host.upload == "reduced" or clip.is_large_still
    return feed


def _reduced(picture: Picture, reduction: Reduction) -> Reduced:
    from scene.media.alpha.reduce import reduced  # OpenCV takes a while to import.

    return reduced(picture, reduction)


def stream_key(clip: Clip, playback: Playback | None, clock: Hashable) -> Hashable:
    """Returns a key that is equal for objects that always show the same frame."""
    if playback is None or len(clip.times) == 1:
        return clip.identity
    return clip.identity, playback.key, clock


def close_streams(streams: Iterable[Stream]) -> None:
    """Closes streams. All are told to stop first, so that their threads end side by side."""
    streams = list(streams)
    for stream in streams:
        if stream.player:
            stream.player.stop()
    for stream in streams:
        stream.close()
