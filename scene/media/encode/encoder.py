"""Writes video files, tagged so that every player shows the same colours."""

from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any, cast

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter
from av.video.stream import VideoStream

from scene.media.audio.sound import RATE, Samples

# FFmpeg's codes, from ITU-T H.273.
_MATRIX_TAGS = {"bt709": 1, "bt601": 6}
_SWSCALE_MATRICES = {"bt709": Colorspace.ITU709, "bt601": Colorspace.ITU601}
_BT709, _LIMITED = 1, 1


@dataclass(frozen=True)
class EncoderConfig:
    """The container, codecs and options with which a file is written."""

    container: str
    codec: str
    pixel_format: str
    options: dict[str, str] = field(default_factory=dict)
    sound_codec: str | None = None
    container_options: dict[str, str] = field(default_factory=dict)
    matrix: str = "bt709"
    sound_bit_rate: int = 160_000


def h264(**options: str) -> EncoderConfig:
    """Returns the settings of an MP4 that plays on phones, and starts before it has all arrived."""
    return EncoderConfig("mp4", "libx264", "yuv420p", options, "aac", {"movflags": "+faststart"})


def config_for(suffix: str, *, alpha: bool) -> EncoderConfig:
    """Returns the settings with which `render` writes a file that has this suffix."""
    if suffix == ".webm":
        # Five times as fast as libvpx's default deadline, at the same quality in a larger file.
        speed = {"deadline": "realtime", "cpu-used": "6", "row-mt": "1"}
        options = {"crf": "20", "b": "0", "auto-alt-ref": "0", **speed}
        pixel_format = "yuva420p" if alpha else "yuv420p"
        return EncoderConfig("webm", "libvpx-vp9", pixel_format, options, "libopus")
    if suffix == ".mov":
        pixel_format = "yuva444p10le" if alpha else "yuv422p10le"
        options = {"profile": "4444" if alpha else "hq", "vendor": "apl0", "qmin": "4", "qmax": "4"}
        return EncoderConfig("mov", "prores_ks", pixel_format, options, "pcm_s16le")
    if suffix == ".gif":
        return EncoderConfig("gif", "gif", "pal8", {"gifflags": "0"} if alpha else {})
    return h264(preset="veryfast", crf="18")


def exact_rate(fps: float) -> Fraction:
    """Returns a frame rate as a fraction, such as 30000/1001."""
    return Fraction(fps).limit_denominator(1001)


def sound_frame(samples: Samples, start: int) -> av.AudioFrame:
    """Wraps stereo samples as an audio frame that begins at sample number `start`."""
    interleaved = np.ascontiguousarray(samples, np.float32).reshape(1, -1)
    frame = av.AudioFrame.from_ndarray(interleaved, "flt", "stereo")
    frame.sample_rate, frame.pts, frame.time_base = RATE, start, Fraction(1, RATE)
    return frame


class Encoder:
    """Writes one video file. Timestamps count in `tick` seconds, which is one frame by default."""

    def __init__(
        self,
        path: Path,
        config: EncoderConfig,
        size: tuple[int, int],
        fps: float,
        *,
        sound: bool = False,
        tick: Fraction | None = None,
        comment: str | None = None,
    ) -> None:
        self._config = config
        self._tick = tick or 1 / exact_rate(fps)
        self._container = av.open(
            f"file:{path.absolute()}", "w", config.container, options=config.container_options
        )
        if comment:
            self._container.metadata["comment"] = comment
        stream = self._container.add_stream(config.codec, exact_rate(fps), dict(config.options))
        self._video = cast(VideoStream, stream)
        context = self._video.codec_context
        context.width, context.height = size
        context.pix_fmt = config.pixel_format
        context.time_base = self._tick
        context.thread_type = "AUTO"
        if config.codec != "gif":
            context.colorspace = _MATRIX_TAGS[config.matrix]
            context.color_primaries = context.color_trc = _BT709
            context.color_range = _LIMITED
        self._audio: Any = None
        if sound and config.sound_codec:
            self._audio = self._container.add_stream(config.sound_codec, RATE, layout="stereo")
            self._audio.codec_context.bit_rate = config.sound_bit_rate
        self._samples = 0
        self._lengths: dict[int | None, int] = {}
        self._reformatter = VideoReformatter()

    def add_picture(self, frame: av.VideoFrame, pts: int, length: int = 1) -> None:
        frame.pts, frame.time_base = pts, self._tick
        self._lengths[pts] = length
        self._mux(self._video.encode(self.converted(frame)))

    def add_sound(self, samples: Samples) -> None:
        if self._audio is None or not len(samples):
            return
        frame = sound_frame(samples, self._samples)
        self._samples += len(samples)
        self._container.mux(self._audio.encode(frame))

    def finish(self) -> None:
        """Drains the codecs and closes the file."""
        self._mux(self._video.encode(None))
        if self._audio is not None:
            self._container.mux(self._audio.encode(None))
        self._container.close()

    def close(self) -> None:
        """Closes the file without draining the codecs. After `finish`, this does nothing."""
        # The failure that led here is the one to report.
        with suppress(av.FFmpegError, OSError):
            self._container.close()

    def _mux(self, packets: list[Any]) -> None:
        for packet in packets:
            packet.duration = self._lengths.pop(packet.pts, 1)
            self._container.mux(packet)

    def converted(self, frame: av.VideoFrame) -> av.VideoFrame:
        """Returns the frame in the codec's pixel format, ready to be added many times."""
        config = self._config
        if frame.format.name == config.pixel_format:
            frame.pict_type = av.video.frame.PictureType.NONE
            return frame
        converted = self._reformatter.reformat(
            frame,
            format=config.pixel_format,
            dst_colorspace=_SWSCALE_MATRICES[config.matrix],
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
        converted.colorspace = _MATRIX_TAGS[config.matrix]
        converted.color_primaries = converted.color_trc = _BT709
        return converted
