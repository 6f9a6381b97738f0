"""Generates packed clips that are all different and carry their frame number as a barcode."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from scene.media.encode.encoder import Encoder, h264

FRAMES = 120
FPS = 30
CONTENT = (1920, 1080)
OUTPUT = (1280, 720)
_BITS = 8
_BARCODE_HEIGHT = 0.08


def make_clips(
    folder: Path, count: int, content: tuple[int, int] = CONTENT, frames: int = FRAMES
) -> list[Path]:
    """Clips that are already in `folder` are kept."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"clip-{content[1]}-{frames}-{seed}.mp4" for seed in range(count)]
    missing = [(path, seed) for seed, path in enumerate(paths) if not path.exists()]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda job: _write(job[0], job[1], content, frames), missing))
    return paths


def _write(path: Path, seed: int, content: tuple[int, int], frames: int) -> None:
    """Drifting texture under a drifting, cloudy matte that reaches every edge of the frame."""
    width, height = content
    rng = np.random.default_rng(seed)
    wide = (width + 4 * frames, height + 2 * frames)

    def clouds(channels: int, octaves: tuple[int, ...]) -> NDArray[Any]:
        layers = [rng.standard_normal((n, 2 * n, channels), np.float32) / n**0.6 for n in octaves]
        return np.asarray(
            sum(cv2.resize(each, wide, None, 0, 0, cv2.INTER_CUBIC) for each in layers)
        )

    colour = np.clip(128 + 130 * clouds(3, (4, 12, 40, 130)), 0, 255).astype(np.uint8)
    matte = np.clip(140 + 420 * clouds(1, (3, 9, 30)), 0, 255).astype(np.uint8)
    speckle = rng.integers(0, 14, (height // 3, width // 3, 3), np.uint8)
    grain = cv2.resize(speckle, content)
    draft = path.with_suffix(".part")
    encoder = Encoder(draft, h264(preset="veryfast", crf="23", g="60"), (2 * width, height), FPS)
    bar = int(height * _BARCODE_HEIGHT)
    for number in range(frames):
        frame = np.empty((height, 2 * width, 3), np.uint8)
        frame[:, :width] = colour[number : number + height, 3 * number : 3 * number + width]
        frame[:, width:] = matte[2 * number :, 4 * (frames - number) :][:height, :width, None]
        # Grain that changes every frame, so that decoding costs what real footage costs.
        shifted = np.roll(grain, rng.integers(1, height), axis=0)
        frame[:, :width] = cv2.add(frame[:, :width], shifted)
        bits = np.array([255 * (number >> bit & 1) for bit in range(_BITS)])
        frame[:bar, :width] = np.repeat(bits, width // _BITS)[:, None]
        frame[:bar, width:] = 255
        encoder.add_picture(av.VideoFrame.from_ndarray(frame, "rgb24"), number)
    encoder.finish()
    draft.replace(path)


def lengthened(clip: Path, seconds: float) -> Path:
    """A file that holds the clip's packets over and over, for at least so long."""
    path = clip.with_name(f"long-{clip.name}")
    with av.open(str(path), "w") as output:
        for turn in range(int(seconds * FPS) // FRAMES + 1):
            with av.open(str(clip)) as source:
                stream: Any = source.streams.video[0]
                copy = output.streams[0] if turn else output.add_stream_from_template(stream)
                packets: Any = source.demux(stream)
                for packet in (each for each in packets if each.size):
                    shift = turn * round(FRAMES / FPS / stream.time_base)
                    packet.pts, packet.dts, packet.stream = (
                        packet.pts + shift,
                        packet.dts + shift,
                        copy,
                    )
                    output.mux(packet)
    return path


def columns_for(count: int) -> int:
    return int(np.ceil(count**0.5))


def grid_scene(clips: list[Path], path: Path, **object_keys: object) -> Path:
    """The clips tile the output."""
    columns = columns_for(len(clips))
    height = 1 / columns
    width = height * OUTPUT[0] / OUTPUT[1]
    objects = [
        {
            "name": f"clip{number}",
            "video": str(clip.absolute()),
            "alpha": "right",
            "width": width,
            "position": [
                (number % columns + 0.5 - columns / 2) * width,
                (columns / 2 - 0.5 - number // columns) * height,
                0,
            ],
            **object_keys,
        }
        for number, clip in enumerate(clips)
    ]
    camera = {"position": [0, 0, 2], "fov": float(np.degrees(2 * np.arctan(0.25)))}
    scene = {"output": {"size": OUTPUT, "fps": FPS}, "camera": camera, "objects": objects}
    path.write_text(json.dumps(scene, indent=1), encoding="utf-8")
    return path


def read_barcodes(picture: NDArray[Any], count: int) -> list[int]:
    """The frame number that each tile of a `grid_scene` picture shows."""
    columns = columns_for(count)
    tiles = np.arange(count)
    rows = (tiles // columns + _BARCODE_HEIGHT / 2) / columns * picture.shape[0]
    places = (tiles[:, None] % columns + (np.arange(_BITS) + 0.5) / _BITS) / columns
    bits = picture[rows.astype(int)[:, None], (places * picture.shape[1]).astype(int), 1] > 127
    return [int(number) for number in bits @ (1 << np.arange(_BITS))]
