"""The render that `rendering.py` times, in MoviePy. It has no perspective, so OpenCV lends one."""

import importlib
import json
import sys
from typing import Any

import cv2
import numpy as np

from .clips import CONTENT, FPS, OUTPUT

moviepy = importlib.import_module("moviepy")


def _quad(path: str, corners: list[list[float]], seconds: float) -> Any:
    origin = np.min(corners, axis=0).astype(int)
    width, height = (np.max(corners, axis=0) - origin).astype(int) + 1
    box = np.array([[0, 0], [width, 0], [0, height], [width, height]], np.float32)
    matrix = cv2.getPerspectiveTransform(box, (corners - origin).astype(np.float32))

    def placed(half: Any) -> Any:
        small = cv2.resize(half, (width, height), interpolation=cv2.INTER_AREA)
        return cv2.warpPerspective(small, matrix, (width, height))

    clip = moviepy.VideoFileClip(path).with_effects([moviepy.vfx.Loop(duration=seconds)])
    colour = clip.image_transform(lambda frame: placed(frame[:, : CONTENT[0]]))
    matte = clip.image_transform(lambda frame: placed(frame[:, CONTENT[0] :])).to_mask()
    return colour.with_mask(matte).with_position(tuple(origin))


if __name__ == "__main__":
    job = json.loads(sys.argv[1])
    quads = [
        _quad(*each, job["seconds"]) for each in zip(job["clips"], job["corners"], strict=True)
    ]
    moviepy.CompositeVideoClip(quads, OUTPUT, (0, 0, 0)).write_videofile(
        job["output"], FPS, preset="veryfast", ffmpeg_params=["-crf", "18"], logger=None
    )
