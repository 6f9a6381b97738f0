"""Pairs each playing clip with its textures. Objects that show one clip in step share a pair."""

from collections.abc import Hashable, Iterable
from typing import cast

from scene.media.decode.clips import first_picture
from scene.media.decode.kept import is_short_loop
from scene.media.decode.player import Commons, Player
from scene.model.timing.playback import Playback
from scene.model.video.clip import Clip, Picture
from scene.model.video.reduction import Reduced, Reduction
from scene.render.host import Host
from scene.render.video.feed import Feed


class Stream:
    """A still has no player."""

    def __init__(
        self,
        host: Host,
        clip: Clip,
        playback: Playback | None,
        threads: int,
        commons: Commons | None = None,
        *,
        is_kept_live: bool = False,
    ) -> None:
        self.feed = make_feed(host, clip)
        # On a GPU, shrinking costs time. It pays only where it lets the window keep a loop.
        self._shrinks_to_keep = bool(
            is_kept_live and playback and is_short_loop(playback) and not self.feed.shrinks
        )
        self.feed.shrinks |= self._shrinks_to_keep
        self.player: Player | None = None
        if playback and len(clip.times) > 1:
            self.player = Player(clip, playback, threads, self.feed, commons)
        else:
            self.feed.show(first_picture(clip))

    def request(self, elapsed: float, *, jumped: bool) -> None:
        if self.player:
            self.player.request(self.player.playback.position_at(elapsed), jumped=jumped)

    def refresh(self, *, wait: bool) -> None:
        self.feed.is_exact = wait
        if self._shrinks_to_keep and self.player and self.player.has_no_room:
            self.feed.shrinks &= None in (self.feed.form or ())
        if self.player and (shown := self.player.take(wait=wait)):
            self.feed.show(shown.picture, shown.frame)

    def counts(self) -> dict[str, int]:
        player = self.player
        return {"shown": player.shown if player else 1, "dropped": player.dropped if player else 0}


def make_feed(host: Host, clip: Clip) -> Feed:
    shrinks = host.upload == "reduced" or clip.is_large_still
    return Feed(clip, _reduced, host if host.upload == "mapped" else None, shrinks=shrinks)


def _reduced(picture: Picture, reduction: Reduction) -> Reduced:
    if done := picture.derived.get(reduction):
        return cast(Reduced, done)
    from scene.media.alpha.reduce import reduced  # OpenCV takes a while to import.

    return reduced(picture, reduction)


def stream_key(clip: Clip, playback: Playback | None, clock: Hashable) -> Hashable:
    if playback is None or len(clip.times) == 1:
        return clip.identity
    return clip.identity, playback.key, clock


def close_streams(streams: Iterable[Stream]) -> None:
    streams = list(streams)
    players = [stream.player for stream in streams if stream.player]
    for player in players:
        player.stop()
    for player in players:
        player.close()
    for stream in streams:
        stream.feed.close()
