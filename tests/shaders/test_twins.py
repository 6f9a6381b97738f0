"""The CPU and GLSL forms of unpacking, keying and tone mapping, given the very same planes."""

from contextlib import closing
from dataclasses import replace
from itertools import product
from pathlib import Path

import cv2
import numpy as np
import pytest

from scene.media.alpha.reduce import reduced
from scene.media.alpha.unpack import unpack, with_slots
from scene.media.decode.clips import picture_at
from scene.model.item import Item, QuadVisual, helper_spec
from scene.model.schema import Scene
from scene.model.timing.timeline import SceneState
from scene.model.video.alpha_layout import (
    Asset,
    BlackKey,
    ChromaKey,
    Layout,
    MatteTools,
    Rect,
    SlotFrame,
    SlotInfo,
    Slots,
    split_layout,
    whole_frame,
)
from scene.model.video.clip import Clip, FrameTimes, MattePlane, Orientation, Picture
from scene.model.video.colour import SRGB, TAGGED_PRIMARIES, Encoding
from scene.model.video.frame import Frame
from scene.model.video.reduction import choose
from scene.render.drawer import RenderItem
from scene.render.frame_state import FrameState
from scene.render.host import headless_host
from scene.render.stage import Stage
from scene.render.target import TargetFormat
from scene.render.video.feed import Feed, VideoSource
from scene.render.video.uploaders import PlaneUploader

WIDTH, HEIGHT = 64, 48
KEYS = {
    "black": BlackKey(0.9, 0),
    "soft black": BlackKey(0.6, 0.5),
    "green": ChromaKey((0.1, 0.8, 0.2), 0.3, 0.4, 1.0),
    "yellow": ChromaKey((0.9, 0.8, 0.1), 0.2, 0.5, 0.5, 0.1),
}
LAYOUTS = ["opaque", "native", "right", "top", "odd rects", "half matte", *KEYS]
ENCODINGS = {
    "rgba": None,
    "601": Encoding("bt601"),
    "709 full": Encoding("bt709", full_range=True),
    "10 bits": Encoding("bt2020", depth=10),
    "p3": Encoding("bt709"),
    "hlg": Encoding("bt2020", depth=10, transfer="hlg"),
    "pq": Encoding("bt2020", depth=10, transfer="pq"),
}
CORNERS = [(0, 0), (1, 0), (1, 1), (0, 1)]
TURNS = [Orientation(*each) for each in product((False, True), repeat=3)]


def field(seed, size, low, high):
    """Smooth, with flat patches at both ends of its range."""
    coarse = np.random.default_rng(seed).uniform(-0.3, 1.3, (5, 7))
    return low + (high - low) * np.clip(
        cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC), 0, 1
    )


def make(name, encoding, turn, premultiplied=False):
    clip = Clip(
        Path("a"),
        "video",
        "",
        "",
        WIDTH,
        HEIGHT,
        FrameTimes.regular(1, 1),
        encoding,
        orientation=turn,
    )
    size = WIDTH, HEIGHT
    if encoding is None:
        picture = Picture(
            (np.dstack([field(seed, size, 0, 255) for seed in range(4)]).astype("u1"),)
        )
    else:
        step, kind = 1 << (encoding.depth - 8), "u1" if encoding.depth == 8 else "u2"
        chroma = [field(seed, (WIDTH // 2, HEIGHT // 2), 80, 176) for seed in (1, 2)]
        planes = [
            (each * step).astype(kind)
            for each in (field(0, size, 16, 235), *chroma, field(3, size, 0, 255))
        ]
        if (
            step > 1
        ):  # NVIDIA rounds a filtered 16-bit texel. These need no rounding, in sixteenths.
            planes[1:3] = [plane // 16 * 16 for plane in planes[1:3]]
        picture = Picture(tuple(planes[:3]), planes[3] if name == "native" else None)
        plane = MattePlane(*size, 0, 256 * step - 1) if name == "native" else None
        clip = replace(clip, chroma_step=(2, 2), matte_plane=plane)
    layout = {
        "right": split_layout(clip, "right"),
        "top": split_layout(clip, "top"),
        "odd rects": Layout("rects", Rect(1, 3, 29, 41), Rect(33, 5, 29, 41), "red"),
        "half matte": Layout(
            "vap", Rect(0, 0, 40, 48), Rect(44, 0, 20, 24), "red", grey_matte=True
        ),
    }.get(name) or Layout(name, whole_frame(clip), native=name == "native", key=KEYS.get(name))
    return Asset(
        clip,
        replace(
            layout,
            premultiplied=premultiplied,
            black_level=0.03 * premultiplied,
            hides_junk=turn.transpose,
        ),
    ), picture


def drawn(asset, picture, fills=None):
    """Premultiplied RGBA in floats, one pixel for each of the content's."""
    scene = Scene.model_validate({"background": "transparent"})
    item = Item("clip", helper_spec((2, 2)), (), None, QuadVisual(asset, fills=fills or {}))
    shapes = np.diag([2.0, 2, 1, 1])[None]
    placed = SceneState(shapes, shapes, shapes, np.ones(1), np.zeros(1), np.ones((1, 5)))
    with (
        closing(Feed(asset.clip, PlaneUploader(), reduced, picture_at)) as feed,
        closing(Stage(headless_host(), asset.size, TargetFormat(deep=True))) as stage,
    ):
        feed.show(Frame(0, picture))
        stage.load([RenderItem(0, item, VideoSource(feed, asset))], None)
        stage.compose(FrameState(scene, None, 0, placed, np.eye(4), np.eye(4), asset.size))
        return stage.pixels()[..., [2, 1, 0, 3]].astype(float)


def assert_twins(first, second, mean, worst, outliers=0.0, span=0.5):
    error = 255 * np.abs(first - second)
    assert np.ptp(first) > span
    is_close = error.mean() < mean and (error > worst).mean() <= outliers
    assert is_close, (error.mean(), error.max(), np.argwhere(error > worst)[:6].tolist())


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("name", LAYOUTS)
def test_unpack_and_the_shaders_agree(name, encoding):
    has_matte = name not in ("opaque", *KEYS)
    for number, turn in enumerate(TURNS):
        asset, picture = make(name, ENCODINGS[encoding], turn, has_matte and number % 3 == 1)
        primaries = TAGGED_PRIMARIES.get({"p3": 12, "hlg": 9, "pq": 9}.get(encoding), SRGB)
        asset = replace(asset, clip=replace(asset.clip, primaries=primaries))
        # A hard key flips a whole pixel where rounding meets its threshold.
        # A rim's steep ramps magnify rounding too.
        outliers = 0.002 * (name in ("black", "green", "yellow"))
        # A soft key adds up the errors of three channels, and its ramp doubles them.
        worst = 3 if name == "soft black" else 2.1
        assert_twins(unpack(asset, picture), drawn(asset, picture), 0.3, worst, outliers)


@pytest.mark.parametrize("encoding", ["601", "709 full"])
@pytest.mark.parametrize(
    "name", ["opaque", "native", "right", "top", "odd rects", "black", "green"]
)
def test_the_software_reduction_and_the_shaders_agree(name, encoding):
    for number, turn in enumerate(TURNS):
        asset, picture = make(
            name, ENCODINGS[encoding], turn, name not in ("opaque", *KEYS) and number % 3 == 1
        )
        asset = replace(asset, layout=replace(asset.layout, grey_matte=True))
        pixels = reduced(picture, choose(asset, asset.size, (1, 1), (1, 1))).pixels
        assert_twins(
            pixels[..., [2, 1, 0, 3]] / 255,
            drawn(asset, picture),
            0.9,
            3.5,
            0.02 * (name in KEYS or turn.transpose),
        )


@pytest.mark.parametrize("seed", range(12))
def test_matte_tools_agree_on_every_path(seed):
    random = np.random.default_rng(seed)
    name = ["native", "opaque", "right", "odd rects", "black", "green"][seed % 6]
    asset, picture = make(name, ENCODINGS["601"], TURNS[seed % 8], seed in (2, 6))
    tools = MatteTools(
        choke=[0.4, 1, -2.5, 4.3, -7, 0][(seed + seed // 6) % 6],
        feather=[2, 0, 0.6, 11, 19][seed % 5],
        mask=tuple(map(tuple, random.uniform(-0.2, 0.2, (4, 2)) + CORNERS)) * (seed % 3 == 0),
        window=Rect(0.1, 0.07, 0.8, 0.9) if seed % 4 == 1 else Rect(0, 0, 1, 1),
    )
    asset = replace(asset, layout=replace(asset.layout, grey_matte=True), tools=tools)
    on_the_gpu, outliers = drawn(asset, picture), 0.01 * (name in KEYS)
    assert_twins(unpack(asset, picture), on_the_gpu, 0.4, 3, outliers, span=0.1)
    if chosen := choose(asset, asset.size, (1, 1), (1, 1)):
        pixels = reduced(picture, chosen).pixels[..., [2, 1, 0, 3]] / 255
        assert_twins(pixels, on_the_gpu, 0.9, 5, 0.02, span=0.1)


@pytest.mark.parametrize("turned", [False, True])
def test_slots_agree(turned):
    asset, picture = make("odd rects", ENCODINGS["601"], Orientation(), True)
    place = SlotFrame(0, Rect(6, 10, 16, 16), Rect(44, 28, 16, 16), turned)
    asset = replace(asset, slots=Slots((SlotInfo("a", "image", 16, 16),), {0: [place]}))
    fills = {0: np.dstack([field(seed, (16, 16), 0, 255) for seed in range(5, 9)]).astype("u1")}
    ours = with_slots(asset, fills, unpack(asset, picture), 0, picture)
    assert_twins(ours, drawn(asset, picture, fills), 0.3, 1.5)
