"""The XR-Frame export, and what both exports share."""

import json
import re
import shutil
from html.parser import HTMLParser
from unittest.mock import Mock

import numpy as np
import pytest

from scene.app.load.loader import Loader, read_document
from scene.export.web import libraries, npm
from scene.media.models.gltf import read_model
from scene.model.errors import MachineError
from scene.model.timing.timeline import Timeline
from tests.conftest import ROOT
from tests.export.web.test_site import layered_scene
from tests.media.alpha.test_metadata import gift
from tests.support import filming
from tests.support.media import (
    assert_close,
    barcode,
    disc,
    gradient,
    packed,
    read_barcode,
    read_frames,
    read_sound,
    solid,
    write_clip,
    write_picture,
)
from tests.support.models import write_model
from tests.support.node import type_errors

STAGE = "out/components/scene"


def export(cli, path, *options, to="xr-frame"):
    result = cli("export", path, "--to", to, "-o", "out", *options)
    assert result.status == 0, result.err
    return result


def turn(axis, degrees):
    matrix, angle, (a, b) = np.eye(4), np.radians(degrees), ((axis + 1) % 3, (axis + 2) % 3)
    matrix[[a, a, b, b], [a, b, a, b]] = np.cos(angle), -np.sin(angle), np.sin(angle), np.cos(angle)
    return matrix


class Worlds(HTMLParser):
    """The world matrix of each element with an id. XR-Frame turns about Z, then X, then Y."""

    def __init__(self, markup):
        super().__init__()
        self.stack, self.found = [np.eye(4)], {}
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        position, angles, scale = (
            np.array(given.get(key, rest).split(), float)
            for key, rest in (("position", "0 0 0"), ("rotation", "0 0 0"), ("scale", "1 1 1"))
        )
        local = turn(1, angles[1]) @ turn(0, angles[0]) @ turn(2, angles[2]) @ np.diag([*scale, 1])
        local[:3, 3] = position
        self.stack.append(self.stack[-1] @ local)
        self.found[given.get("id")] = self.stack[-1]

    def handle_endtag(self, tag):
        self.stack.pop()


@pytest.mark.parametrize("anchored", [False, True])
def test_the_markup_puts_every_corner_where_we_do(studio, cli, anchored):
    path = layered_scene(studio)
    if anchored:
        objects = [each | {"anchor": "card"} for each in json.loads(path.read_text())["objects"]]
        path = filming.card_scene(studio.folder, [gradient()], objects)
    export(cli, path)
    markup = (studio.folder / STAGE / "index.wxml").read_text(encoding="utf-8")
    worlds, project = Worlds(markup).found, Loader().load(read_document(path))
    timeline = Timeline(project)
    shapes = timeline.at(timeline.director.at(0, [])).shapes
    # A marker is one unit wide and lies in XZ, with the picture's top towards -Z.
    to_ours = np.diag([0.2, 0.2, 0.2, 1]) @ turn(0, 90) if anchored else np.eye(4)
    quads = [number for number, item in enumerate(project.items) if item.asset]
    assert len(quads) == 5 and "{{x}}" not in markup
    for number in quads:
        for x, y in ((-0.5, 0.5), (0.5, 0.5), (0.5, -0.5)):
            theirs = to_ours @ worlds[f"shape-{number}"] @ (x, 0, -y, 1)
            assert theirs == pytest.approx(shapes[number] @ (x, y, 0, 1), abs=1e-4)


@pytest.mark.parametrize("blend", ["normal", "add", "screen"])
def test_the_generated_effect_loads_back_and_draws_what_we_do(studio, cli, blend):
    clip = write_clip(studio.folder / "a.mp4", [packed(gradient(), disc(), "left")] * 2)
    entry = {"video": clip, "alpha": "left", "height": 1, "blend": blend}
    ours = studio.draw([entry])
    export(cli, studio.write([entry]))
    effect = next((studio.folder / STAGE / "effects").glob("matte-*.js"))
    assert_close(
        studio.draw([{"video": "out/assets/a.mp4", "size": [1.5, 1], "effect": effect}]),
        ours[..., :3],
        2,
        24,
    )


def test_a_figure_whose_feet_dip_into_the_floor_is_drawn_after_it(studio, cli):
    picture = write_picture(studio.folder / "a.png", gradient())
    figure = {"image": picture, "size": [1, 1], "position": [0, 0.45, 0]}
    floor = {"image": picture, "size": [4, 4], "rotation": [-90, 0, 0]}
    export(cli, studio.write([figure, floor], camera={"position": [0, 1, 3]}))
    markup = (studio.folder / STAGE / "index.wxml").read_text(encoding="utf-8")
    figure_queue, floor_queue = map(int, re.findall(r'render-queue="(\d+)"', markup))
    assert figure_queue > floor_queue


@pytest.mark.slow
def test_the_generated_code_and_data_type_check(studio, cli):
    export(cli, layered_scene(studio))
    out = studio.folder / "out"
    shutil.copy(ROOT / "scene/export/xr_frame/templates/globals.d.ts", out / "components")
    options = {"module": "commonjs", "lib": ["es2017"], "types": ["miniprogram-api-typings"]}
    assert type_errors(out, **options) == ""
    faults = {
        "playback.js": ("video.pause()", "video.halt()"),
        "scene-data.js": ('"clock"', '"timer"'),
        "solid-data.js": ('"queue"', '"line"'),
    }
    for name, (old, new) in faults.items():
        script = studio.folder / STAGE / name
        script.write_text(script.read_text("utf-8").replace(old, new), "utf-8")
    errors = type_errors(out, **options)
    assert all(word in errors for word in ("halt", "timer", "line"))


def test_trim_speed_and_volume_are_baked_into_the_clip_and_its_sound(studio, cli):
    tone = 0.5 * np.sin(np.arange(96_000) / 20)
    clip = write_clip(
        studio.folder / "a.mp4", [barcode(number) for number in range(20)], sound=tone
    )
    export(
        cli,
        studio.write(
            [{"video": clip, "alpha": "opaque", "trim": [0.5, 1.5], "speed": 2, "volume": 0.5}]
        ),
    )
    written = studio.folder / "out/assets/a.mp4"
    assert [read_barcode(frame) for frame in read_frames(written)] == list(range(5, 15))
    sound = read_sound(next(written.parent.glob("*.m4a")))
    # The file of a loop runs on for 0.2 s.
    assert len(sound) == pytest.approx(33_600, abs=2100) and np.abs(
        sound[2000:20_000]
    ).max() == pytest.approx(0.25, abs=0.03)


def test_slots_are_baked_into_the_clip(studio, cli):
    face = write_picture(studio.folder / "face.png", solid((255, 255, 0)))
    entry = {"video": gift(studio.folder, "box"), "height": 1, "slots": {"face": face}}
    ours = studio.frames([entry], [0, 0.2])
    export(cli, studio.write([entry]))
    written = {"video": next((studio.folder / "out/assets").glob("*.mp4")), "height": 1}
    for theirs, expected in zip(studio.frames([written], [0, 0.2]), ours, strict=True):
        for y, x in ((16, 12), (16, 20), (44, 78), (52, 78)):
            assert np.abs(theirs[y, x].astype(int) - expected[y, x]).max() < 30


def test_a_model_ships_as_one_file(studio, cli):
    model = write_model(studio.folder / "m.gltf", texture=gradient(), motion="node")
    export(cli, studio.write([{"model": model}]), "--base-url", "https://example.com/a b/")
    [file] = studio.folder.glob("out/cdn/m.*.glb")
    written, source = read_model(file), read_model(model)
    assert np.array_equal(written.bounds, source.bounds) and written.animation("slide")
    markup = (studio.folder / STAGE / "index.wxml").read_text()
    assert f"https://example.com/a%20b/{file.name}" in markup


def test_what_cannot_be_carried_is_listed(studio, cli):
    link = {"when": "tap", "do": "open", "url": "https://example.com"}
    entry = {"plane": [1, 1], "billboard": True, "shadow": 0.5, "triggers": [link]}
    result = export(cli, studio.write([entry], background="transparent"))
    for words in ("a tap copies it", "transparent background"):
        assert words in result.err and words in (studio.folder / "out/README.md").read_text()
    assert result.err.count("Not carried over") == 2


def test_only_the_page_has_a_floor_beside_prints_a_grace_and_a_kept_print(cli, studio):
    card = {"image": write_picture(studio.folder / "a.png", filming.artwork(1)), "width": 0.1}
    anchors = {"card": card | {"hide_when_lost": False, "grace": 2}, "ground": {"plane": "floor"}}
    path = studio.write([{"plane": [1, 1], "anchor": name} for name in anchors], anchors=anchors)
    mini_program, web = (cli("export", path, "--to", to, "-o", to) for to in ("xr-frame", "web"))
    for words in ("anchor card: the phone's tracker decides", "anchor ground is a floor"):
        assert words in mini_program.err and words not in web.err
    assert web.status == 0


def test_without_a_browser_or_a_network_the_page_has_its_tracker_and_target(
    cli, tmp_path, monkeypatch
):
    monkeypatch.setenv("ALPHASTAGE_CHROMIUM", "no-such-browser")
    monkeypatch.setenv("ALPHASTAGE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(npm, "_download", Mock(side_effect=MachineError("there is no npm")))
    monkeypatch.setattr(libraries, "_from_cdn", Mock(side_effect=OSError("there is no network")))
    monkeypatch.setattr(libraries, "_failures", {})
    assert "jsdelivr" in export(cli, ROOT / "examples/empty-card.yaml", to="web").err
    site = json.loads((tmp_path / "out/scene.json").read_bytes())
    own = [site["tracker"]["script"], *site["tracker"]["targets"]]
    assert len(own) == 2 and all((tmp_path / "out" / path).stat().st_size > 1000 for path in own)
    urls = {each["url"] for each in site["files"].values() if "url" in each}
    assert urls == {each.url for each in libraries.pinned("three") if not each.is_licence}
