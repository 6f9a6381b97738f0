"""Reads a camera on a thread that keeps only the newest frame, and keeps trying when it fails."""

import sys
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import av
from av.container import InputContainer

from scene.model.video.clip import Clip, Picture
from scene.model.video.frame import Frame
from scene.system.log import log
from scene.system.terminal.advice import advice
from scene.system.threads.worker import Worker

from .cameras.access import CameraDeniedError, is_denied
from .cameras.backends import BACKENDS
from .cameras.devices import list_cameras
from .cameras.modes import capture_options
from .frames import FrameConverter, clip_from_frame

__all__ = ["CameraMissingError", "Webcam", "device_source", "list_cameras", "open_camera"]

RETRY_SECONDS = 1.0
STALL_SECONDS = 3.0


class CapturedFrame(NamedTuple):
    """One frame from a camera. Frames are numbered from 1."""

    clip: Clip
    frame: Frame
    time: float  # time.monotonic() when it arrived


class CameraMissingError(OSError):
    """No camera matches. The message says which there are."""


def open_camera(wanted: str, platform: str = sys.platform) -> InputContainer:
    """Opens the camera with this number, address or part of a name, in its best mode.

    Only a listed device is ever opened, so a scene cannot make this read anything else.
    """
    backend = BACKENDS.get(platform, "v4l2")
    devices = list_cameras(platform)
    matches = [device for device in devices if wanted in (device.id, device.address)]
    if not wanted.isdigit():
        matches += [device for device in devices if wanted.lower() in device.name.lower()]
    if not matches:
        # Linux hides a forbidden camera, even among others. Elsewhere it is still listed.
        if (backend == "v4l2" or not devices) and is_denied(platform):
            raise CameraDeniedError(platform)
        others = ", ".join(f"{device.id} ({device.name})" for device in devices)
        raise CameraMissingError(f"there is {others}" if others else "plug one in")
    for options in capture_options(backend, matches[0]):
        mode = f"camera {matches[0].name}, {backend} {options or 'in its own mode'}"
        try:
            container = av.open(matches[0].address, format=backend, options=options)
        except av.FFmpegError as error:
            log.info("%s: refused (%s)", mode, error.strerror)
            refusal = error
        else:
            log.info("%s: opened", mode)
            return container
    if isinstance(refusal, PermissionError) or (backend != "v4l2" and is_denied(platform)):
        raise CameraDeniedError(platform) from refusal
    raise refusal


# A source yields a camera's pictures until the camera fails. It may yield None while it waits.
Source = Callable[[], Generator[tuple[Clip, Picture] | None]]


def device_source(wanted: str) -> Source:
    """Returns a source that opens the real camera `wanted` each time that it is called."""

    def pictures() -> Generator[tuple[Clip, Picture] | None]:
        with open_camera(wanted) as container:
            convert = None
            for frame in _frames(container):
                if frame is None:
                    yield None
                    continue
                if convert is None:
                    codec = container.streams.video[0].codec_context.name
                    clip = clip_from_frame(frame, Path(f"webcam {wanted}"), codec)
                    clip = replace(clip, reader="camera")
                    convert = FrameConverter(clip)
                    log.info("camera %s sends %dx%d %s", wanted, clip.width, clip.height, codec)
                yield clip, convert(frame)

    return pictures


def _frames(container: InputContainer) -> Iterator[av.VideoFrame | None]:
    while True:
        try:
            yield from container.decode(video=0)
            return
        except (BlockingIOError, av.InvalidDataError):
            # macOS says "not yet" this way, and USB cameras deliver the odd broken frame.
            time.sleep(0.003)
            yield None


class Webcam:
    """A camera that is read on a worker, which opens it again whenever it fails."""

    def __init__(
        self,
        name: str,
        source: Source,
        prepare: Callable[[Clip, int, Picture], Frame] = lambda _, *rest: Frame(*rest),
    ) -> None:
        """Starts the worker, on which `prepare` makes a frame of each numbered picture."""
        self._prepare = prepare
        self._name = name
        self._source = source
        self._newest: CapturedFrame | None = None
        self._failure: str | None = None
        self._last_frame_at = time.monotonic()
        self._worker = Worker("webcam", self._work)
        self._worker.start()

    def newest(self) -> CapturedFrame | None:
        """Returns the newest frame, if any has come, or raises what went wrong on the worker."""
        self._worker.check()
        return self._newest

    @property
    def problem(self) -> str | None:
        """The message for the user while there is no live picture."""
        if self._failure is None and time.monotonic() - self._last_frame_at > STALL_SECONDS:
            # macOS stalls while it asks for permission. Linux would have refused to open it.
            permission = f", or {advice('camera')}" * (sys.platform != "linux")
            return (
                f"Camera {self._name} sends no picture: check its cable and its cover{permission}."
            )
        return self._failure

    def close(self) -> None:
        self._worker.close(1)

    def _work(self) -> None:
        number = 0
        while not self._worker.is_stopping:
            reason, was_live = "was unplugged: plug it back in", False
            try:
                with closing(self._source()) as pictures:
                    for entry in pictures:
                        if self._worker.is_stopping:
                            return
                        if entry:
                            number, was_live = number + 1, True
                            self._last_frame_at, self._failure = time.monotonic(), None
                            frame = self._prepare(entry[0], number, entry[1])
                            self._newest = CapturedFrame(entry[0], frame, self._last_frame_at)
            except (av.FFmpegError, OSError) as error:
                log.info("camera %s: %r", self._name, error)
                reason = reason if was_live else _explain(error)
            self._failure = f"Camera {self._name} {reason}."
            self._worker.rest(RETRY_SECONDS)


def _explain(error: Exception) -> str:
    if isinstance(error, CameraMissingError):
        return f"was not found: {error}"
    if isinstance(error, CameraDeniedError):
        return f"may not be used: {error}"
    detail = getattr(error, "strerror", None) or error
    return f"cannot be opened ({detail}): close other programs that use it"
