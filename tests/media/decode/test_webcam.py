"""Capture with no camera, from FFmpeg's own test source."""

import errno
import threading
from contextlib import closing

import av
import pytest

from scene.media.alpha.choose_layout import whole_asset
from scene.media.alpha.unpack import unpack
from scene.media.decode import webcam
from tests.support.desktop import eventually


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
        eventually(
            lambda: camera.newest() and camera.newest().frame.number == 30, "the newest frame"
        )
        unplugged.set()
        eventually(lambda: "unplugged" in (camera.problem or ""))


@pytest.mark.slow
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


@pytest.mark.parametrize("pixel_format", ["uyvy422", "yuyv422", "nv12", "0rgb", "bgr0", "bgr24"])
def test_every_format_that_cameras_send_keeps_its_colour(monkeypatch, pixel_format):
    source = f"color=0xc86428:64x48,format={pixel_format}"
    monkeypatch.setattr(webcam, "open_camera", lambda _: av.open(source, format="lavfi"))
    with closing(webcam.device_source("0")()) as pictures:
        clip, picture = next(pictures)
    colour = unpack(whole_asset(clip), picture, (8, 8))[4, 4] * 255
    assert colour == pytest.approx([200, 100, 40, 255], abs=4)
