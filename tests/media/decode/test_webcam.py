"""Capture with no camera: fake devices, and FFmpeg's own test source."""

import errno
import threading
from contextlib import closing
from types import SimpleNamespace

import av
import pytest

from scene.media.decode import webcam
from tests.support.desktop import eventually


def devices(*pairs):
    return lambda _: [
        SimpleNamespace(name=n, description=d, media_types=["video"]) for n, d in pairs
    ]


@pytest.mark.parametrize(
    ("platform", "listed", "wanted", "opened"),
    [
        ("linux", [("/dev/video2", "B"), ("/dev/video0", "A")], "2", ("/dev/video2", "v4l2")),
        ("win32", [("@a", "Front"), ("@b", "USB Cam")], "usb", ("video=@b", "dshow")),
        ("darwin", [("0", "FaceTime"), ("1", "Capture screen 0")], "0", ("0:none", "avfoundation")),
    ],
)
def test_each_platform_opens_a_listed_device_in_the_best_mode_it_has(
    monkeypatch, caplog, platform, listed, wanted, opened
):
    def fake_open(address, format, options):
        if options.get("video_size") == "1280x720":
            raise av.FFmpegError(errno.EIO, "unsupported mode")
        return address, format, options

    monkeypatch.setattr(av, "enumerate_input_devices", devices(*listed))
    monkeypatch.setattr(av, "open", fake_open)
    caplog.set_level("INFO", "alphastage")
    assert webcam.open_camera(wanted, platform) == (
        *opened,
        {"video_size": "640x480", "framerate": "30"},
    )
    *refused, last = caplog.messages
    assert "640x480" in last and refused and all("1280x720" in line for line in refused)
    for unlisted in ("1" if platform != "win32" else "7", "/etc/hostname"):
        with pytest.raises(webcam.CameraMissingError):
            webcam.open_camera(unlisted, platform)


def test_busy_then_live_then_unplugged(monkeypatch):
    monkeypatch.setattr(webcam, "RETRY_SECONDS", 0.01)
    free, unplugged = threading.Event(), threading.Event()

    def open_camera(_):
        if not free.is_set():
            raise OSError(errno.EBUSY, "Device or resource busy")
        free.clear()
        monkeypatch.setattr(webcam, "RETRY_SECONDS", 60)
        return av.open("testsrc=64x48:rate=30:duration=1,format=nv12", format="lavfi")

    def source():
        yield from webcam.device_source("0")()
        unplugged.wait(30)

    monkeypatch.setattr(webcam, "open_camera", open_camera)
    with closing(webcam.Webcam("0", source)) as camera:
        eventually(lambda: "busy" in (camera.problem or ""))
        free.set()
        eventually(lambda: camera.newest() and camera.newest().number == 30, "the newest frame")
        unplugged.set()
        eventually(lambda: "unplugged" in (camera.problem or ""))


def test_a_driver_that_hangs_is_noticed_and_does_not_hang_us(monkeypatch):
    monkeypatch.setattr(webcam, "STALL_SECONDS", 0.05)
    released = threading.Event()

    def source():
        released.wait(30)
        yield None

    with closing(webcam.Webcam("0", source)) as camera:
        eventually(lambda: "sends no picture" in (camera.problem or ""))
    assert not released.is_set()
    released.set()
