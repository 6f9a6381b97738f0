"""Leaves out the work on frames that would come too late to be seen."""

from collections.abc import Callable, Iterator
from typing import Any

from av.video.stream import VideoStream

from scene.model.video.clip import Clip
from scene.system.memory import weak_cache


@weak_cache
def can_skip(clip: Clip) -> bool:
    """Tells whether late frames of the clip may be dropped without being decoded.

    After a drop, frames can be identified only by their timestamps, so those must be reliable.
    """
    is_plain = clip.reader == "video" and clip.container.startswith(("mov", "matroska"))
    return is_plain and clip.reorder_depth > 0 and len(set(clip.timestamps)) == len(clip.timestamps)


class FrameDropper:
    """Drops the packets of late frames, in a stream that is read from keyframe `key` on.

    Frames before number `needed_from()` are late. `has_skipped` says that any frame may have been
    dropped, and `has_jumped` that all up to a later keyframe were.
    """

    def __init__(self, clip: Clip, key: int, needed_from: Callable[[], int]) -> None:
        self.has_skipped = self.has_jumped = False
        self._clip, self._needed_from = clip, needed_from
        self._key_pts = clip.timestamps[key]

    def filter(self, stream: VideoStream, packets: Iterator[Any]) -> Iterator[Any]:
        """Yields the packets that are worth decoding, and None to drain the decoder."""
        clip, context = self._clip, stream.codec_context
        is_jumping, landed_at = False, None
        for packet in packets:
            needed, pts = self._needed_from(), packet.pts
            if packet.is_keyframe and pts is not None:
                self._key_pts = max(self._key_pts, pts)
            if pts is None or not ((needed or self.has_skipped) and can_skip(clip)):
                yield packet
                continue
            # A late frame that no other refers to need not be decoded, nor any before a late keyframe.
            has_later_key = clip.timestamps[clip.keyframe_before(needed)] > self._key_pts
            if has_later_key or (is_jumping and not packet.is_keyframe):
                is_jumping = self.has_skipped = self.has_jumped = True
                continue
            if is_jumping:
                # The decoder is flushed, since a new one would cost as much as eight frames.
                yield None
                context.flush_buffers()
                is_jumping, landed_at = False, pts
            elif landed_at is not None and pts < landed_at:
                continue  # This frame refers to frames that were dropped.
            if (is_late := pts < clip.timestamps[needed]) or self.has_skipped:
                context.skip_frame = "NONREF" if is_late else "DEFAULT"
                self.has_skipped = True
            yield packet
