"""Chooses among the sizes and rates that a camera offers."""

import math
import re
from typing import NamedTuple

from scene.system.log import log

from .access import CameraDeniedError
from .backends import query_backend
from .devices import Device

_WIDTH, _HEIGHT, _FPS = 1280, 720, 30
_SMOOTH_FPS = 23
_MODES_TRIED = 4
_AVFOUNDATION_MODE = re.compile(r"(\d+)x(\d+)@\[[\d.]+ ([\d.]+)\]fps")
_AVFOUNDATION_DENIAL = "Failed to create AV capture input device"
_DSHOW_MODE = re.compile(
    r"(?:vcodec|pixel_format)=\S+ +min s=\S+ fps=([\d.]+) max s=(\d+)x(\d+) fps=([\d.]+)"
)


class Mode(NamedTuple):
    """A size and frame rate that a camera offers."""

    width: int
    height: int
    fps: float

    @property
    def options(self) -> dict[str, str]:
        return {"video_size": f"{self.width}x{self.height}", "framerate": f"{self.fps:g}"}

    @property
    def rank(self) -> tuple[bool, bool, float, float]:
        """The mode's sort key, on which the best is lowest.

        Smooth motion matters most, then a wide picture, and then being near 720p at 30 fps.
        """
        size = abs(math.log(max(self.width * self.height, 1) / (_WIDTH * _HEIGHT)))
        return self.fps < _SMOOTH_FPS, self.height > self.width, size, abs(self.fps - _FPS)


def capture_options(backend: str, device: Device) -> list[dict[str, str]]:
    """Returns FFmpeg options to try in turn, from the best mode to the camera's default."""
    offered = _OFFERED[backend](device) if backend in _OFFERED else []
    modes = sorted(dict.fromkeys(offered), key=lambda mode: mode.rank)
    if modes:
        log.info("camera %s offers %s", device.name, ", ".join(map(_in_words, modes)))
    # A v4l2 driver takes the nearest mode that it has.
    guesses = [Mode(_WIDTH, _HEIGHT, _FPS), Mode(640, 480, _FPS)]
    tries = [mode.options for mode in modes[:_MODES_TRIED] or guesses]
    if backend == "v4l2":
        # USB 2 carries 720p at 30 fps only when it is compressed.
        tries.insert(0, tries[0] | {"input_format": "mjpeg"})
    elif backend == "dshow" and modes:
        # The log rounds rates, which can put one just outside the range that it came from.
        tries.insert(1, {"video_size": tries[0]["video_size"]})
    tries += [{"framerate": str(_FPS)}, {}]
    if backend == "avfoundation":
        # No Mac camera has FFmpeg's default format. One without NV12 gets its own first format.
        return [each | {"pixel_format": "nv12"} for each in tries]
    return tries


def _avfoundation_modes(device: Device) -> list[Mode]:
    """Returns a Mac camera's modes, which AVFoundation logs when asked for one that it lacks.

    FFmpeg accepts only the top rate of each mode.
    """
    answer = query_backend("avfoundation", device.address, Mode(2, 2, 1000).options)
    if _AVFOUNDATION_DENIAL in answer:  # The error itself is EIO, as for any other failure.
        log.info("camera %s: %s", device.name, answer.strip())
        raise CameraDeniedError("darwin")
    return [Mode(int(w), int(h), float(top)) for w, h, top in _AVFOUNDATION_MODE.findall(answer)]


def _dshow_modes(device: Device) -> list[Mode]:
    answer = query_backend("dshow", device.address, {"list_options": "true"})
    return [
        Mode(int(width), int(height), min(max(float(low), _FPS), float(top)))
        for low, width, height, top in _DSHOW_MODE.findall(answer)
    ]


def _in_words(mode: Mode) -> str:
    return " at ".join(mode.options.values())


_OFFERED = {"avfoundation": _avfoundation_modes, "dshow": _dshow_modes}
