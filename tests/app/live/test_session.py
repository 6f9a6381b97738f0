"""The window, used as a person would."""

import json

import numpy as np
import pytest
from PIL import Image

from tests.effects.test_reader import plain
from tests.support.desktop import eventually
from tests.support.media import (
    barcode,
    disc,
    gradient,
    packed,
    read_barcode,
    solid,
    write_clip,
    write_picture,
)

SIZE = (720, 480)


def box_of(picture, colour=(255, 0, 0)):
    rows, columns = np.nonzero(np.abs(picture - colour).max(axis=-1) < 30)
    return (
        np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])
        if len(rows)
        else np.zeros(4)
    )


def near(box):
    return lambda picture: np.abs(box_of(picture) - box).max() <= 2


@pytest.fixture
def red_square(studio):
    picture = write_picture(studio.folder / "red.png", solid((255, 0, 0)))
    return studio.write([{"image": picture, "width": 0.25}], size=SIZE)


def test_pause_step_restart_screenshot_and_stats(every_upload, desktop, studio):
    clip = write_clip(studio.folder / "count.mp4", [barcode(n) for n in range(200)])
    entry = {"video": clip, "height": 1, "alpha": "opaque"}
    desktop.open(studio.write([entry], size=SIZE, output={"fps": 10}), "--stats", "s.json")
    desktop.shows(lambda picture: read_barcode(picture) > 3, "playback")
    desktop.key("space", "Home", "Right", "Right", "Right", "Left")
    desktop.shows(lambda picture: read_barcode(picture) == 2, "frame 2")
    desktop.key("p", "Right")
    eventually(lambda: "scene-001.png" in desktop.errors)
    desktop.key("p")
    eventually(lambda: "scene-002.png" in desktop.errors)
    desktop.key("q")
    assert desktop.finish() == 0
    camera = np.asarray(Image.open(studio.folder / "out" / "scene-002.png"))
    assert (camera.shape, read_barcode(camera)) == ((480, 720, 3), 3)
    stats = json.loads((studio.folder / "s.json").read_text())
    assert stats["ticks"] > 0 and stats["seconds"] > 0 and stats["clips"]["count"]["shown"] > 1


def test_pan_zoom_orbit_resize_and_help(desktop, red_square):
    desktop.open(red_square)
    home = (300, 180, 420, 300)
    desktop.shows(near(home), "the square")
    desktop.drag((100, 100), (200, 150), button=3)
    desktop.shows(near((400, 230, 520, 350)), "a pan")
    desktop.key("0")
    desktop.scroll_up()
    desktop.shows(near((292, 172, 428, 308)), "a zoom")
    desktop.drag((100, 100), (300, 100))
    desktop.shows(lambda picture: 40 < np.ptp(box_of(picture)[::2]) < 90, "an orbit")
    desktop.key("0")
    desktop.resize_window(1000, 240)
    desktop.shows(near((470, 90, 530, 150)), "a letterboxed square")
    desktop.key("h")
    desktop.shows(lambda picture: box_of(picture, (255, 200, 110)).any(), "the help")


def test_ctrl_c_exits_cleanly_with_stats(desktop, red_square, tmp_path):
    desktop.open(red_square, "--stats", "s.json")
    desktop.shows(lambda picture: box_of(picture).any())
    desktop.interrupt()
    assert desktop.finish() == 0
    assert "ticks" in json.loads((tmp_path / "s.json").read_text())


def test_a_bare_clip_and_its_views(desktop, tmp_path):
    desktop.open(write_clip(tmp_path / "a.mp4", [packed(gradient(), disc(), "left")] * 2))
    centre = lambda picture: picture[360, 640]  # noqa: E731
    desktop.shows(
        lambda picture: np.abs(centre(picture) - gradient()[32, 48]).max() < 8, "the clip"
    )
    assert set(np.unique(desktop.picture()[100:200, 200:260])) == {102, 153}
    for level in (0x10, 0xF0):
        desktop.key("b")
        desktop.shows(
            lambda picture, level=level: (picture[100:200, 200:260] == level).all(), "a ground"
        )
    desktop.key("m")
    desktop.shows(
        lambda picture: centre(picture).min() > 250 and picture[100, 200].max() < 5, "the matte"
    )
    desktop.key("m", "v")
    desktop.shows(
        lambda picture: picture[360, 350].min() > 250 and np.ptp(picture[360, 930]) > 20, "raw"
    )


def test_a_damaged_clip_is_a_placeholder_and_one_message(desktop, tmp_path):
    clip = write_clip(tmp_path / "a.mp4", [gradient()] * 20)
    clip.write_bytes(clip.read_bytes()[:2000])
    desktop.open(clip)
    desktop.shows(lambda picture: box_of(picture, (176, 32, 128)).any(), "the placeholder")
    desktop.key("Escape")
    assert desktop.finish() == 0 and desktop.errors.count("is damaged") == 1


FAKE_CAMERA = """
import av, pathlib
from scene.media.decode import webcam
def open_camera(wanted):
    if not pathlib.Path("plugged").exists():
        raise webcam.CameraMissingError("plug one in")
    return av.open("color=0x00c000:320x240:rate=30,format=yuyv422,realtime", format="lavfi")
webcam.open_camera = open_camera
"""


def test_a_camera_that_is_plugged_in_late_becomes_the_backdrop(desktop, red_square, tmp_path):
    desktop.open(red_square, "--webcam", prelude=FAKE_CAMERA)
    eventually(lambda: "Camera 0 was not found" in desktop.errors)
    (tmp_path / "plugged").touch()
    desktop.shows(lambda picture: np.abs(picture[50, 50] - (0, 192, 0)).max() < 6, "the camera")
    assert near((300, 180, 420, 300))(desktop.picture())


def test_an_effect_reloads_and_a_broken_one_keeps_the_last_picture(desktop, studio):
    def paint(colour):
        fragment = (
            f"precision mediump float;\nvoid main() {{ gl_FragColor = vec4({colour}, 1.0); }}"
        )
        (studio.folder / "effect.js").write_text(plain(fragment=fragment))

    def is_filled(colour):
        return lambda picture: box_of(picture, colour)[2] > SIZE[0] / 2

    paint("1.0, 0.0, 0.0")
    still = write_picture(studio.folder / "a.png", solid((0, 0, 0)))
    desktop.open(studio.write([{"image": still, "width": 0.25, "effect": "effect.js"}], size=SIZE))
    desktop.shows(is_filled((255, 0, 0)))
    paint("oops")
    eventually(lambda: "effect.js:11: the shader does not compile" in desktop.errors)
    desktop.shows(is_filled((255, 0, 0)))
    paint("0.0, 1.0, 0.0")
    desktop.shows(is_filled((0, 255, 0)))
