"""One picture over a very large photo, which is drawn and written in bands."""

import json

import numpy as np
import pytest
from PIL import Image

import scene
from scene.media.pictures import stills
from scene.render.target import Target
from tests.effects.test_reader import plain
from tests.support.filming import artwork, film, pose
from tests.support.media import (
    assert_close,
    disc,
    gradient,
    over,
    packed,
    write_clip,
    write_picture,
)

NOISE = np.random.default_rng(0).integers(0, 256, (250, 300, 4), dtype="u1")


@pytest.fixture
def render(cli, studio, tmp_path, monkeypatch):
    """Gives the PNG, and the most rows that were drawn at once."""
    heights, read = [], Target.read
    monkeypatch.setattr(stills, "_PREVIEW_PIXELS", 30_000)
    monkeypatch.setattr(Target, "read", lambda self: heights.append(self.size[1]) or read(self))

    def call(objects, background, time=0, **keys):
        path = studio.write(objects, None, background, **keys)
        assert (result := cli("render", path, "-o", "o.png", "--time", time)).status == 0, (
            result.err
        )
        Image.open(tmp_path / "o.png").verify()
        return np.array(Image.open(tmp_path / "o.png")), max(heights)

    return call


def drawn_whole(folder, time=0):
    with scene.load(folder / "scene.yaml") as renderer:
        return renderer.frame(time)[..., :3]


@pytest.mark.parametrize("mirror", [False, True])
def test_every_pixel_is_the_photos_or_the_cards(render, tmp_path, every_upload, mirror):
    write_picture(tmp_path / "a.png", NOISE[..., :3])
    write_picture(tmp_path / "b.png", np.full((8, 8, 4), (255, 0, 255, 128), "u1"))
    card = {"image": "b.png", "size": [0.4, 0.4], "position": [0.2, 0.1, 0]}
    picture, rows = render([card], {"file": "a.png", "mirror": mirror})
    expected = NOISE[:, :: -1 if mirror else 1, :3].astype(float)
    expected[50:150, 150:250] += 128 / 255 * ((255, 0, 255) - expected[50:150, 150:250])
    assert_close(picture, expected, 0.1, 1.5)
    assert rows < 50


def test_a_see_through_photo_shows_the_background_colour(render, tmp_path):
    write_picture(tmp_path / "a.png", NOISE)
    picture, rows = render([], {"file": "a.png", "color": "#204080"})
    assert_close(picture, over(NOISE[..., :3], NOISE[..., 3], (0x20, 0x40, 0x80)), 0.5, 2)
    assert rows < 50


def test_a_busy_scene_is_the_same_as_when_it_is_drawn_whole(render, tmp_path, every_upload):
    write_picture(tmp_path / "a.png", NOISE[..., :3])
    frames = [packed(gradient(), disc(centre=(0.3 + n / 30, 0.5)), "right") for n in range(9)]
    clip = {"video": write_clip(tmp_path / "a.mp4", frames, 10), "alpha": "right"}
    objects = [
        {**clip, "height": 0.5, "rotation": [-50, 20, 10], "shadow": True},
        {**clip, "height": 0.4, "rotation": [30, -40, 0], "blend": "screen"},
        {**clip, "height": 0.05, "position": [0.4, 0.4, 0]},
        {"text": "Ag", "height": 0.3, "position": [-0.3, 0.25, 0], "rotation": [0, 0, 25]},
        {"box": [0.2, 0.2, 0.2], "position": [0.25, -0.2, 0], "rotation": [20, 30, 0]},
    ]
    picture, rows = render(objects, "a.png", 0.5)
    assert rows < 50 and (picture != NOISE[..., :3]).mean() > 0.2
    # A sample that lies on an edge of the box may round to either side.
    differs = np.abs(picture - drawn_whole(tmp_path, 0.5).astype(int)).max(axis=2) > 2
    assert differs.sum() < 10


@pytest.mark.parametrize("bend", [0, -0.25])
def test_a_tracked_photo_and_one_through_a_bending_lens(render, tmp_path, bend):
    write_picture(tmp_path / "card.png", card := artwork(1))
    write_picture(tmp_path / "a.png", photo := film([(card, 0.2, pose((0, 0, -0.3), (-15, 0, 0)))]))
    write_picture(tmp_path / "b.png", np.full((3, 4, 3), (255, 0, 255), "u1"))
    lens = {
        "image_width": 480,
        "image_height": 360,
        "camera_matrix": [[400, 0, 240], [0, 400, 180], [0, 0, 1]],
        "distortion_coefficients": [bend, 0, 0, 0, 0],
    }
    (tmp_path / "lens.json").write_text(json.dumps(lens), encoding="utf-8")
    picture, rows = render(
        [{"image": "b.png", "anchor": "card"}],
        "a.png",
        anchors={"card": {"image": "card.png", "width": 0.2}},
        camera={"calibration": "lens.json"} if bend else None,
    )
    assert tuple(picture[180, 240]) == (255, 0, 255)
    assert_close(picture[:20], photo[:20].astype("u1"), 0.05, 1)
    assert_close(picture, drawn_whole(tmp_path), 0.05, 2)
    assert (rows < 50) == (not bend)


def test_an_effect_knows_its_place_in_the_whole_picture(render, tmp_path):
    write_picture(tmp_path / "a.png", NOISE[..., :3])
    height = "vec4(vec3(floor(gl_FragCoord.y) / 255.0), 1.0)"
    fragment = f"precision highp float;\nvoid main() {{ gl_FragColor = {height}; }}"
    (tmp_path / "effect.js").write_text(plain(fragment=fragment), encoding="utf-8")
    picture, _ = render([{"image": "a.png", "height": 2, "effect": "effect.js"}], "a.png")
    assert picture[:, 150, 0].tolist() == list(range(249, -1, -1))
