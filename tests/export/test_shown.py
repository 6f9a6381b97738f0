"""An export holds only what its scene shows.

Most tests export two sources that differ only in what is hidden, and expect the very same files.
"""

import json
import shutil

import av
import numpy as np
import pytest
from PIL import Image

from tests.conftest import ROOT
from tests.effects.test_reader import FRAGMENT, plain
from tests.export.xr_frame.test_updating import contents
from tests.media.alpha.test_metadata import VAP
from tests.support import filming
from tests.support.media import (
    assert_close,
    barcode,
    disc,
    gradient,
    grey,
    packed,
    read_barcode,
    read_frames,
    solid,
    write_clip,
    write_native,
    write_picture,
)
from tests.support.models import write_model

pytestmark = pytest.mark.slow

TAP = {"triggers": [{"when": "tap", "do": "hide"}]}
CROP = [0.41, 0.3, 0.115, 0.08]  # Each edge is inside a pixel, and splits a chroma sample.
Y, X = np.mgrid[:64, :96] + 0.5
CUT_OFF = (X < 0.41 * 96) | (Y < 0.3 * 64) | (X > 0.885 * 96) | (Y > 0.92 * 64)
WEDGE = [[0.41, 0.3], [1, 0.3], [1, 1], [0.1, 1]]
MATTE = disc(centre=(0.55, 0.5), radius=0.45)


@pytest.fixture
def export(cli, studio):
    def files(objects, platform="web", **keys):
        shutil.rmtree(folder := studio.folder / "out", ignore_errors=True)
        result = cli("export", studio.write(objects, **keys), "--to", platform, "-o", folder)
        assert result.status == 0, result.err
        return contents(folder)

    return files


def painter(hidden, seed):
    """Returns a function that paints noise over the hidden part of a picture or a matte."""

    def paint(pixels):
        noise = np.random.default_rng(seed).integers(0, 256, pixels.shape)
        return np.where(hidden if pixels.ndim == 2 else hidden[..., None], noise, pixels)

    return paint


def rgba(paint):
    return paint(np.dstack([gradient(), MATTE])).astype(np.uint8)


def screen(paint):
    return paint(np.where(MATTE[..., None] > 128, gradient()[..., [0, 2, 1]], (0, 255, 0)))


def clip(folder, frame, **options):
    return {"video": write_clip(folder / "a.mp4", [frame] * 2, **options)}


def slotted(folder, paint):
    """A VAP clip with a half-size matte, and one slot that covers its whole picture."""
    frame = np.full((80, 160, 3), 255)
    frame[4:68, 4:100] = paint(gradient() * MATTE[..., None] / 255)
    frame[4:36, 104:152] = grey(paint(MATTE).reshape(32, 2, 48, 2).mean(axis=(1, 3)))
    place = {"srcId": "1", "z": 0, "frame": [0, 0, 96, 64], "mFrame": [128, 44, 16, 16], "mt": 0}
    source = {"srcId": "1", "srcType": "img", "srcTag": "face", "w": 96, "h": 64}
    frames = [{"i": number, "obj": [place]} for number in range(2)]
    (folder / "a.json").write_text(json.dumps(VAP | {"src": [source], "frame": frames}))
    face = write_picture(folder / "face.png", paint(np.dstack([gradient()[::-1], MATTE / 2])))
    return clip(folder, frame, subsample=False) | {"slots": {"face": face}}


def with_matte_file(folder, paint):
    small = grey(paint(MATTE).reshape(32, 2, 48, 2).mean(axis=(1, 3)))
    matte = write_clip(folder / "m.mp4", [small] * 2)
    return clip(folder, paint(gradient())) | {"alpha": {"matte": matte}}


def turned_still(folder, paint):
    (exif := Image.Exif())[274] = 5
    return {"image": write_picture(folder / "a.png", rgba(paint).swapaxes(0, 1), exif=exif)}


def sided(side, turns=0, premultiplied=False):
    def make(folder, paint):
        colour = gradient() * (MATTE[..., None] / 255 if premultiplied else 1)
        frame = np.rot90(packed(paint(colour), paint(MATTE), side), -turns)
        alpha = {"mode": side, "premultiplied": premultiplied}
        return clip(folder, frame, rotation=90 * turns) | {"alpha": alpha}

    return make


def with_tools(entry, choke):
    alpha = entry.get("alpha", "auto")
    alpha = {"mode": alpha} if isinstance(alpha, str) else alpha
    return entry | {"alpha": alpha | {"choke": choke, "feather": 2}}


KINDS = {
    "opaque": lambda folder, paint: clip(folder, paint(gradient())) | {"alpha": "opaque"},
    "wide pixels": lambda folder, paint: (
        clip(folder, paint(gradient()), aspect=2, matrix="bt601") | {"alpha": "opaque"}
    ),
    "packed": sided("left"),
    "turned": sided("bottom", 1),
    "upside down": sided("right", 2, premultiplied=True),
    "keyed": lambda folder, paint: (
        clip(folder, screen(paint))
        | {"alpha": {"mode": "chroma", "color": "#00ff00", "tolerance": 0.2, "softness": 0.3}}
    ),
    "native": lambda folder, paint: {
        "video": write_native(folder / "a.mov", [rgba(paint)] * 2, "png", "rgba"),
        "alpha": {"mode": "native", "premultiplied": False},
    },
    "matte file": with_matte_file,
    "slotted": slotted,
    "still": lambda folder, paint: {"image": write_picture(folder / "a.png", rgba(paint))},
    "turned still": turned_still,
}


@pytest.mark.parametrize("kind", KINDS)
def test_what_is_cropped_off_changes_no_byte(export, studio, kind):
    def files(hidden, seed):
        entry = KINDS[kind](studio.folder, painter(hidden, seed))
        return export([entry | TAP | {"crop": CROP, "shadow": 0.5}])

    assert files(CUT_OFF, 1) == files(CUT_OFF, 2) != files(CUT_OFF | (X < 44), 2)


@pytest.mark.parametrize("has_tools", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_a_cropped_file_draws_what_the_desktop_does(export, studio, kind, has_tools):
    entry = KINDS[kind](studio.folder, lambda pixels: pixels) | {"size": [1.5, 1]}
    entry = with_tools(entry, 2) | {"mask": [[0.3, 0], [1, 0.5], [0.4, 1]]} if has_tools else entry
    entry |= {"crop": [38 / 96, 20 / 64, 10 / 96, 4 / 64]}
    ours = studio.draw([entry])
    export([entry], "xr-frame")
    [effect] = studio.folder.glob("out/components/scene/effects/[mp]*.js")
    [file] = studio.folder.glob("out/assets/a.*")
    markup = (studio.folder / "out/components/scene/index.wxml").read_text()
    key = "video" if file.suffix == ".mp4" else "image"
    theirs = studio.draw([{key: file, "size": [1.5, 1], "effect": effect}])
    assert "u_window" not in markup
    assert_close(theirs, ours[..., :3], 3, 255 if kind == "keyed" else 32)


@pytest.mark.parametrize("kind", KINDS)
def test_what_is_masked_off_changes_no_byte(export, studio, kind):
    def files(hidden, seed):
        entry = with_tools(KINDS[kind](studio.folder, painter(hidden, seed)), -3)
        return export([entry | TAP | {"mask": WEDGE, "crop": [0, 0, 0.115, 0], "shadow": 0.5}])

    hidden = (Y < 0.3 * 64) | (X < 0.41 * 96 - (Y - 0.3 * 64) * 0.31 * 96 / (0.7 * 64))
    assert files(hidden, 1) == files(hidden, 2) != files(hidden | (Y < 28), 2)


def test_a_window_inside_a_pixel_keeps_the_pictures_place(export, studio):
    entry = sided("right", 1)(studio.folder, lambda pixels: pixels) | {"crop": CROP}
    x, y, width, height = json.loads(export([entry])["scene.json"])["nodes"][0]["shape"][
        "uniforms"
    ]["u_window"]
    # The file has columns 39 to 84 and rows 19 to 58.
    edges = 39 + 46 * x, 19 + 40 * y, 39 + 46 * (x + width), 19 + 40 * (y + height)
    assert edges == pytest.approx([0.41 * 96, 0.3 * 64, 0.885 * 96, 0.92 * 64], abs=1e-3)


@pytest.mark.parametrize("platform", ["web", "xr-frame"])
@pytest.mark.parametrize("kind", ["opaque", "turned", "keyed", "upside down", "still"])
def test_what_a_disc_covers_changes_no_byte(export, studio, kind, platform):
    def files(radius, seed):
        entry = KINDS[kind](studio.folder, painter(np.hypot(X - 48, Y - 32) > radius, seed))
        return export([entry | TAP | {"size": [1, 1], "fit": "cover", "radius": 1}], platform)

    assert files(32, 1) == files(32, 2) != files(27, 2)


def test_two_crops_of_one_source_are_two_files(export, studio):
    halves = np.hstack([solid((255, 0, 0)), solid((0, 0, 255))])
    picture = {"image": write_picture(studio.folder / "a.png", halves)}
    left, right = picture | {"crop": [0, 0, 0.5, 0]}, picture | {"crop": [0.5, 0, 0, 0]}
    export([left, right, left])
    files = sorted(studio.folder.glob("out/assets/*"))
    assert [Image.open(each).getcolors() for each in files] == [
        [(256, (0, 0, 255, 255))],
        [(256, (255, 0, 0, 255))],
    ]


@pytest.mark.parametrize("level", [0, 2])
def test_the_room_under_a_clear_matte_changes_no_byte(export, studio, level):
    def files(seed):
        room = painter(disc(radius=0.45) == 0, seed)(gradient())
        matte = np.maximum(disc(), level)
        still = write_picture(studio.folder / "b.png", np.dstack([room, matte]))
        entry = clip(studio.folder, packed(room, matte, "right"))
        entry["alpha"] = {"mode": "right", "premultiplied": False}
        return export([entry, {"image": still}], page={"logo": still})

    assert files(1) == files(2)


def test_what_is_trimmed_or_muted_changes_no_byte(export, studio):
    def files(seed):
        frames = [barcode(n if 3 <= n < 6 else n + 16 * seed) for n in range(9)]
        sound = np.random.default_rng(seed).uniform(-0.5, 0.5, 43_200)
        path = write_clip(studio.folder / "a.mp4", frames, sound=sound)
        entry = {"video": path, "alpha": "black", "trim": [0.3, 0.6], "mute": True}
        return export([entry | TAP, {"audio": path, "mute": True}])

    assert files(1) == files(2)


@pytest.mark.parametrize("platform", ["web", "xr-frame"])
def test_no_name_tag_comment_or_path_of_a_source_is_published(export, studio, platform):
    (folder := studio.folder / "secret folder").mkdir()
    (exif := Image.Exif())[270] = "secret place"
    tags = {"title": "secret title", "location": "+48.85+002.29/"}
    video = write_clip(folder / "secret.mp4", [gradient()] * 2, sound=np.ones(9600) / 9, tags=tags)
    photo = write_picture(folder / "secret.jpg", filming.artwork(1), exif=exif)
    comments = "// Copyright A. Person\n// Free to use.\nconst int a = 1; // secret\n/* secret */"
    (effect := folder / "secret.js").write_text(
        plain(name="secret", fragment=f"{FRAGMENT}\n{comments}", images="{key: 'u_noise'}")
    )
    music = shutil.copy(ROOT / "assets/music.mp3", folder / "secret song.mp3")
    aim = {"triggers": [{"when": "tap", "do": "hide", "target": ["secret", "secret draft"]}]}
    once = {"triggers": [{"when": "tap", "do": "pause", "once": True}]}
    draft = write_picture(folder / "secret draft.png", gradient())
    objects = [
        {"video": video, "alpha": "opaque", "shadow": 0.5} | once,
        {"name": "host", "video": video, "alpha": "opaque"} | aim,
        {"name": "主持人", "image": photo, "shadow": 0.5},
        {
            "name": "glow",
            "image": photo,
            "effect": {"file": effect, "textures": {"u_noise": photo}},
        },
        {"name": "song", "audio": music, "trim": [0, 0.1]},
        {"image": draft, "visible": False},
        {"name": "chair", "model": write_model(folder / "secret.glb", texture=gradient())},
    ]
    files = export(objects, platform, page={"logo": photo})
    for name, data in files.items():
        for word in (b"secret", b"48.85", str(studio.folder).encode()):
            assert word not in name.encode() + data.lower(), name
    assert {
        "assets/host.mp4",
        "assets/item.jpg",
        "assets/song.m4a",
        "assets/chair.glb" + ".wasm" * (platform == "xr-frame"),
    } <= files.keys()
    assert any(b"Copyright A. Person" in each and b"Free to use" in each for each in files.values())
    if platform == "web":
        scene = json.loads(files["scene.json"])["scene"]
        aims = [each["target"]["name"] for each in scene["plan"]["rules"][1]["actions"]]
        assert aims == [scene["objects"][0]["name"], scene["objects"][5]["name"]]


@pytest.mark.parametrize("platform", ["web", "xr-frame"])
def test_an_occluders_texture_changes_no_byte(export, studio, platform):
    def files(texture, occluder):
        model = write_model(studio.folder / "m.glb", texture=texture, motion="skin")
        return export([{"model": model, "occluder": occluder}] * 2, platform)

    one, other = gradient(), gradient()[::-1]
    assert files(one, False) != files(other, False)
    assert files(one, True) == files(other, True)
    assert len([*studio.folder.glob("out/assets/*")]) == 1


def test_what_never_shows_ships_no_file(export, studio):
    def entry(name, **keys):
        path = write_clip(studio.folder / f"{name}.mp4", [gradient()] * 2, sound=np.ones(9600) / 9)
        return {"name": name, "video": path, "alpha": "opaque", "mute": True} | keys

    objects = [
        entry("hidden", visible=False, mute=False, shadow=0.5, children=[entry("child")]),
        entry("voice", opacity=0, mute=False),
        entry("fading", opacity=0, keyframes=[{"time": 1, "opacity": 1}]),
        entry("later", visible=False),
        {"triggers": [{"when": "tap", "do": "switch", "target": "later"}]},
    ]
    shipped = {name for name in export(objects) if name.endswith((".mp4", ".m4a"))}
    assert shipped == {"assets/voice.m4a", "assets/fading.mp4", "assets/later.mp4"}


@pytest.mark.parametrize(
    ("fps", "keys", "output_fps", "rate"),
    [
        (30, {"speed": 8}, 30, 60),
        (30, {"speed": 8, "trim": [0.51, 3], "loop_from": 0.2}, 30, 60),
        (30, {"speed": 3, "loop": False}, 25, 50),
        (240, {}, 30, 60),
        (30, {"speed": 2}, 25, 60),
    ],
)
def test_a_fast_clip_has_the_desktops_frames_at_a_rate_for_phones(
    export, studio, fps, keys, output_fps, rate
):
    path = write_clip(studio.folder / "a.mp4", [barcode(n) for n in range(120)], fps)
    export([{"video": path, "alpha": "opaque"} | keys], output={"fps": output_fps})
    with av.open(str(file := studio.folder / "out/assets/a.mp4")) as container:
        times = np.array([frame.time for frame in container.decode(video=0)])
    numbers = [read_barcode(frame) for frame in read_frames(file)]
    assert np.median(np.diff(times)) == pytest.approx(1 / rate, rel=0.01)
    assert np.diff(times).min() > 0.99 / rate
    speed, (start, end) = keys.get("speed", 1), keys.get("trim", (0, 120 / fps))
    lead = (start - keys.get("loop_from", start)) / speed
    for time in np.arange(0, (end - start) / speed - 1.5 / rate, 1 / output_fps):
        shown = numbers[np.searchsorted(times, lead + time + 1e-4) - 1]
        assert shown == int((start + time * speed) * fps + 1e-6)
    assert keys.get("loop", True) or numbers[-1] == 119
