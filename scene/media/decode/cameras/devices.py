"""Lists the cameras, without switching any on."""

import re
import sys
from typing import NamedTuple

import av

from scene.system.log import log

from .backends import BACKENDS, log_lock, query_backend

_DSHOW_DEVICE = re.compile(r'^"(.*)" \(([\w, ]+)\)\n +Alternative name "(.*)"$', re.MULTILINE)
# DirectShow's category of audio inputs, which is part of their addresses.
_MICROPHONES = "{33D9A762-90C8-11D0-BD43-00A0C911CE86}"


class Device(NamedTuple):
    """A camera that the system lists."""

    id: str  # what follows `webcam:`
    name: str
    address: str  # what FFmpeg opens


def list_cameras(platform: str = sys.platform) -> list[Device]:
    backend = BACKENDS.get(platform, "v4l2")
    if backend == "dshow":
        return _dshow_cameras()
    try:
        with log_lock:  # On macOS, PyAV reads the list from the log too.
            found = av.enumerate_input_devices(backend)
    except (av.FFmpegError, ValueError, OSError) as error:
        log.info("cameras: %s lists none (%s)", backend, error)
        return []
    if backend == "v4l2":
        devices = [Device(e.name.removeprefix("/dev/video"), e.description, e.name) for e in found]
        return sorted(devices, key=lambda device: (len(device.id), device.id))
    video = [each for each in found if "video" in each.media_types]
    cameras = [each for each in video if not each.description.startswith("Capture screen")]
    return [Device(str(n), e.description, f"{e.name}:none") for n, e in enumerate(cameras)]


def _dshow_cameras() -> list[Device]:
    """Reads DirectShow's cameras from FFmpeg's log.

    FFmpeg's call that lists devices fails outright on a PC that has no microphone.
    """
    listed = _DSHOW_DEVICE.findall(query_backend("dshow", "list", {"list_devices": "true"}))
    # A device that could not be asked has the type "none", and may be a camera or a microphone.
    cameras = [
        (name, address)
        for name, types, address in listed
        if (types == "none" or "video" in types) and _MICROPHONES not in address.upper()
    ]
    return [Device(str(n), name, f"video={address}") for n, (name, address) in enumerate(cameras)]
