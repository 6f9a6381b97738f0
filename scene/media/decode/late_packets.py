"""Leaves out the work on frames that would come too late to be seen."""

from collections.abc import Callable, Iterator
from typing import Any

from av.video.stream import VideoStream

from scene.model.video.clip import Clip
from scene.system.memory import kept_with_subject


@kept_with_subject
def can_skip(clip: Clip) -> bool:
    """Frames are then known by their timestamps, which must be sound."""
    is_plain = clip.reader == "video" and clip.container.startswith(("mov", "matroska"))
    return is_plain and clip.reorder_depth > 0 and len(set(clip.timestamps)) == len(clip.timestamps)


class Thinner:
    """For packets from keyframe `key` on. Frames before `needed_from()` are late."""

    def __init__(self, clip: Clip, key: int, needed_from: Callable[[], int]) -> None:
        self.has_skipped = self.has_passed = False
        self._clip, self._needed_from = clip, needed_from
        self._key_stamp = clip.timestamps[key]

    def thinned(self, stream: VideoStream, packets: Iterator[Any]) -> Iterator[Any]:
        """None, among them, drains the decoder."""
        clip, context = self._clip, stream.codec_context
        is_passing, landed_at = False, None
        for packet in packets:
            needed, stamp = self._needed_from(), packet.pts
            if packet.is_keyframe and stamp is not None:
                self._key_stamp = max(self._key_stamp, stamp)
            if stamp is None or not ((needed or self.has_skipped) and can_skip(clip)):
                yield packet
                continue
            # A late frame that no other refers to need not be decoded, nor any before a late keyframe.
            if clip.timestamps[clip.keyframe_before(needed)] > self._key_stamp or (
                is_passing and not packet.is_keyframe
            ):
                is_passing = self.has_skipped = self.has_passed = True
                continue
            if is_passing:
                # Starting a new decoder there would cost as much as eight frames.
                yield None
                context.flush_buffers()
                is_passing, landed_at = False, stamp
            elif landed_at is not None and stamp < landed_at:
                continue  # It leans on what was passed over.
            if (is_late := stamp < clip.timestamps[needed]) or self.has_skipped:
                context.skip_frame = "NONREF" if is_late else "DEFAULT"
                self.has_skipped = True
            yield packet
