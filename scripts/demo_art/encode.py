"""Write looping H.264 clips, converted to and tagged as limited-range BT.709."""

from collections.abc import Callable
from pathlib import Path

import av
import numpy as np

from .paint import Field, resize

FRAME_RATE = 30
SECONDS = 4
FRAME_COUNT = FRAME_RATE * SECONDS
SAMPLE_RATE = 48_000

LUMA_WEIGHTS = np.array([0.2126, 0.7152, 0.0722], np.float32)
BLACK_LUMA = 16
BT709 = 1
LIMITED_RANGE = 1


def to_yuv420(rgb: Field, black_luma: int) -> av.VideoFrame:
    """Convert by hand, which avoids both an 8-bit RGB step and the scaler's BT.601 default."""
    height, width = rgb.shape[:2]
    rgb = np.clip(rgb, 0, 1)
    luma = rgb @ LUMA_WEIGHTS
    planes = [np.where(luma > 0, BLACK_LUMA + 219 * luma, black_luma)]
    for channel in (2, 0):
        difference = (rgb[..., channel] - luma) / (2 * (1 - LUMA_WEIGHTS[channel]))
        planes.append(128 + 224 * resize(difference, width // 2, height // 2))
    samples = np.concatenate([plane.ravel() for plane in planes]).round().astype(np.uint8)
    return av.VideoFrame.from_ndarray(samples.reshape(-1, width), format="yuv420p")


def write_clip(
    path: Path,
    render: Callable[[float], Field],
    *,
    crf: int,
    tuning: str = "aq-mode=1",
    black_luma: int = BLACK_LUMA,
    sound: Field | None = None,
) -> None:
    """Encode one loop of `render`, which maps a phase in [0, 1) to an RGB frame."""
    # One thread keeps the bytes the same whatever the core count.
    x264 = f"keyint={FRAME_RATE}:min-keyint={FRAME_RATE}:scenecut=0:threads=1:ref=3:{tuning}"
    with av.open(str(path), "w", options={"movflags": "+faststart"}) as container:
        video = container.add_stream("libx264", rate=FRAME_RATE)
        video.options = {"crf": str(crf), "preset": "slow", "x264-params": x264}
        video.height, video.width = render(0).shape[:2]
        video.pix_fmt = "yuv420p"
        codec = video.codec_context
        codec.colorspace = codec.color_primaries = codec.color_trc = BT709
        codec.color_range = LIMITED_RANGE

        if sound is not None:
            audio = container.add_stream("aac", rate=SAMPLE_RATE, layout="mono")
            audio.bit_rate = 64_000
            samples = av.AudioFrame.from_ndarray(sound[None].astype(np.float32), "fltp", "mono")
            samples.sample_rate = SAMPLE_RATE
            samples.pts = 0
            container.mux(audio.encode(samples) + audio.encode(None))

        for index in range(FRAME_COUNT):
            frame = to_yuv420(render(index / FRAME_COUNT), black_luma)
            frame.pts = index
            container.mux(video.encode(frame))
        container.mux(video.encode(None))
