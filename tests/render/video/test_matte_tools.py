"""`choke`, `feather` and `mask`, against shapes whose edges are known."""

import numpy as np
import pytest

from scene.app.load.loader import Loader, read_document
from scene.model.video.matte_filters import disc_steps
from tests.support.media import (
    disc,
    gradient,
    packed,
    read_frames,
    solid,
    write_clip,
    write_native,
    write_picture,
)

SIDE, RADIUS, ORANGE = 96, 28, (240, 140, 40)
Y, X = np.mgrid[:SIDE, :SIDE] + 0.5
DISTANCE = np.hypot(X - SIDE / 2, Y - SIDE / 2)
MATTE = disc((SIDE, SIDE), radius=RADIUS / SIDE, edge=1 / SIDE)
# Magenta lies under the clear pixels, beyond the reach of subsampled chroma.
COLOUR = np.where(DISTANCE[..., None] < RADIUS + 3, ORANGE, (255, 0, 255))
ARROW = [[0.1, 0.1], [0.9, 0.5], [0.1, 0.9], [0.4, 0.5]]


def source(folder, kind, matte=MATTE, **tools):
    share = matte[..., None] / 255
    rgba = np.dstack([COLOUR, matte]).astype(np.uint8)
    if kind == "still":
        return {"image": write_picture(folder / "a.png", rgba), "alpha": tools}
    if kind == "native":
        return {"video": write_native(folder / "a.mov", [rgba] * 2, "png", "rgba"), "alpha": tools}
    frame, alpha = {
        "packed": (packed(COLOUR, matte, "left"), {"mode": "left", "premultiplied": False}),
        "premultiplied": (packed(COLOUR * share, matte, "top"), {"mode": "top"}),
        "black": (COLOUR * (share > 0.5), {"mode": "black", "threshold": 0.5}),
        "chroma": (COLOUR * share + (1 - share) * (0, 200, 40), {"mode": "chroma"}),
        "opaque": (solid(ORANGE, (SIDE, SIDE)), {"mode": "opaque"}),
    }[kind]
    clip = write_clip(folder / "a.mp4", [frame] * 2, subsample=False)
    return {"video": clip, "alpha": alpha | tools}


def drawn(studio, entry, side=SIDE, background="transparent"):
    return studio.draw([{"size": [1, 1]} | entry], size=(side, side), background=background)


def radii(alpha):
    """Returns the mean radius in each of 16 sectors, in the source's pixels."""
    fine = np.kron(alpha / 255, np.ones((384 // len(alpha),) * 2))
    y, x = np.mgrid[:384, :384] - 191.5
    sectors = np.rint(np.arctan2(y, x) * 8 / np.pi).astype(int) % 16
    return np.sqrt(np.bincount(sectors.ravel(), fine.ravel()) * 16 / np.pi) / 4


@pytest.mark.parametrize("kind", ["still", "native", "packed", "premultiplied", "black", "chroma"])
def test_choke_moves_any_edge_and_feather_softens_it_in_the_subjects_colour(
    studio, every_upload, kind
):
    plain = radii(drawn(studio, source(studio.folder, kind))[..., 3])
    for choke, feather in ((4.5, 0), (-7, 0), (1, 6)):
        picture = drawn(studio, source(studio.folder, kind, choke=choke, feather=feather))
        alpha = picture[..., 3]
        assert radii(alpha) == pytest.approx(plain - choke, abs=0.6)
        assert np.abs(picture[alpha > 40, :3] - np.array(ORANGE)).max() < 20
    ramp = DISTANCE[(alpha > 0.1 * 255) & (alpha < 0.9 * 255)]
    assert np.ptp(ramp) == pytest.approx(feather, abs=1.2)


@pytest.mark.parametrize("side", [24, 192])
def test_they_count_the_sources_pixels_at_any_size_on_screen(studio, every_upload, side):
    specked = np.where((X < 8) & (X % 4 < 2), 255, MATTE)
    alpha = drawn(studio, source(studio.folder, "packed", specked, choke=2.5), side)[..., 3]
    assert radii(alpha).mean() == pytest.approx(RADIUS - 2.5, abs=0.3)
    assert not alpha[:, : side // 8].any()


def test_a_choke_reaches_equally_far_every_way():
    angles = np.radians(np.arange(360))
    ways = np.array([np.cos(angles), np.sin(angles)])
    for radius in range(1, 101):
        reach = sum((np.array(offsets) @ ways).max(axis=0) for offsets, _ in disc_steps(radius))
        assert np.abs(reach - radius).max() < 0.7 + 0.02 * radius


def test_feather_leaves_the_colours_sharp(studio):
    stripes = np.dstack([X % 2 // 1 * 255] * 3 + [MATTE])
    entry = {"image": write_picture(studio.folder / "a.png", stripes), "alpha": {"feather": 8}}
    inside = DISTANCE < RADIUS - 1
    assert np.abs(drawn(studio, entry)[inside, 0] - stripes[inside, 0]).max() <= 2


def test_a_figure_stays_on_the_border_that_cuts_it_off(studio, every_upload):
    bust = np.where((abs(X - 48) < 24) & (Y > 20), 255, 0)
    entry = source(studio.folder, "packed", bust, choke=2, feather=4)
    for keys in ({}, {"mask": [[0.1, 0], [0.9, 0], [0.9, 1], [0.1, 1]]}, {"crop": [0, 0, 0, 0.2]}):
        alpha = drawn(studio, entry | keys)[..., 3]
        assert alpha[-1, 48] == 255 and alpha[20, 48] < 60


@pytest.mark.parametrize("kind", ["opaque", "still"])
def test_a_solid_picture_fades_in_from_what_shows_of_its_frame(studio, every_upload, kind):
    entry = source(studio.folder, kind, np.full_like(MATTE, 255), feather=6)
    alpha = drawn(studio, entry)[..., 3]
    for line in (alpha[48], alpha[::-1, 48]):
        assert line[0] < 4 and line[5:7].mean() == pytest.approx(128, abs=6) and line[12] > 252
    assert drawn(studio, entry | {"crop": [0.5, 0, 0, 0]})[48, 0, 3] < 4
    rounded = drawn(studio, entry | {"radius": 1})[..., 3]
    assert rounded[abs(DISTANCE - 42) < 0.3].mean() == pytest.approx(128, abs=14)


def arrow_coverage(left=0.0, width=1.0):
    """Samples the arrow 64 times a pixel, from its edges' equations."""
    v, u = (np.mgrid[: 8 * SIDE, : 8 * SIDE] + 0.5) / (8 * SIDE)
    x, rise = left + u * width, abs(v - 0.5)
    inside = (x < 0.9 - 2 * rise) & (x > 0.4 - 0.75 * rise)
    return 255 * inside.reshape(SIDE, 8, SIDE, 8).mean(axis=(1, 3))


@pytest.mark.parametrize("kind", ["opaque", "packed", "still"])
def test_a_concave_mask_is_antialiased_and_feathers_inward(studio, every_upload, kind):
    full, truth = np.full_like(MATTE, 255), arrow_coverage()
    hard = drawn(studio, source(studio.folder, kind, full) | {"mask": ARROW})[..., 3]
    assert np.abs(hard - truth).max() < 20 and np.abs(hard - truth).mean() < 0.3
    soft = drawn(studio, source(studio.folder, kind, full, feather=3) | {"mask": ARROW})[..., 3]
    assert not soft[truth == 0].any() and soft[48, 60] == 255
    assert ((soft > 25) & (soft < 230)).sum() > 2 * ((hard > 25) & (hard < 230)).sum()


def test_a_mask_stays_on_the_content_when_that_is_cropped_or_stored_turned(studio, every_upload):
    clip = write_clip(studio.folder / "a.mp4", [gradient((SIDE, SIDE))] * 2, rotation=90)
    entry = {"video": clip, "alpha": "opaque", "mask": ARROW, "crop": [0.25, 0, 0.125, 0]}
    assert np.abs(drawn(studio, entry)[..., 3] - arrow_coverage(0.25, 0.625)).mean() < 1.5


def test_new_values_do_not_open_the_clip_again(studio):
    loader, assets = Loader(), []
    entry = source(studio.folder, "chroma")
    for choke in (1, 2, 0):
        entry["alpha"]["choke"] = choke
        assets.append(loader.load(read_document(studio.write([entry]))).items[0].asset)
    assert assets[0].clip is assets[1].clip is assets[2].clip
    assert [each.tools and each.tools.choke for each in assets] == [1, 2, None]


def test_pack_bakes_in_a_scenes_tools(studio, cli):
    entry = source(studio.folder, "opaque") | {"mask": ARROW, "crop": [0.5, 0, 0, 0]}
    result = cli("pack", studio.write([entry]), "-o", "out.mp4")
    assert result.status == 0 and "solid" not in result.err
    matte = read_frames(studio.folder / "out.mp4")[0][:, SIDE:, 1]
    assert np.abs(matte - arrow_coverage()).mean() < 1.5


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"alpha": {"choke": 101}}, "100"),
        ({"alpha": {"feather": -1}}, "feather"),
        ({"mask": [[0, 0], [1, 1]]}, "3 to 256 points"),
        ({"mask": [[0, 0], [1, 1], [0.5, 0.5]]}, "one line"),
        ({"mask": [[0, 0], [1, 1], [0]]}, "[x, y]"),
        ({"mask": [[0, 0], [640, 0], [0, 480]]}, "shares"),
        ({"mask": ARROW, "effect": "a.js"}, "no mask"),
        ({"mask": "a.png"}, "alpha: {matte: FILE}"),
        ({"feather": 2}, "alpha: {feather: PIXELS}"),
    ],
)
def test_mistakes(studio, cli, keys, said):
    (studio.folder / "a.js").touch()
    result = cli("check", studio.write([source(studio.folder, "still") | keys]))
    assert result.status == 2 and said in result.err and "scene.yaml:" in result.err


@pytest.mark.parametrize(("left", "is_empty"), [(0.4, False), (0.6, True)])
def test_a_mask_that_is_cropped_away_gets_a_notice(studio, cli, left, is_empty):
    keys = {"mask": [[0, 0], [0.5, 0], [0, 1]], "crop": [left, 0, 0, 0]}
    result = cli("check", studio.write([source(studio.folder, "still") | keys]))
    assert (result.status, "nothing is left" in result.err + result.out) == (0, is_empty)


def test_a_shadow_follows_the_mask(studio, every_upload):
    def shadow(entry):
        """The camera is straight above the quad, so it sees only the shadow."""
        camera = {"position": [0, 3, 0], "look_at": [0, 0, -0.001], "fov": 40}
        entry |= {"size": [1, 1], "shadow": 1}
        return studio.draw([entry], size=(SIDE, SIDE), background="white", camera=camera)

    masked = shadow(source(studio.folder, "opaque") | {"mask": ARROW})
    cut_out = shadow(source(studio.folder, "still", np.rint(arrow_coverage())))
    whole = shadow(source(studio.folder, "opaque"))
    assert np.abs(masked[..., 2] - cut_out[..., 2].astype(int)).mean() < 0.5
    assert np.abs(masked[..., 2] - whole[..., 2].astype(int)).mean() > 2


def test_a_tap_just_outside_the_mask_misses(studio):
    path = studio.write([source(studio.folder, "opaque") | {"mask": ARROW, "crop": [0.2, 0, 0, 0]}])
    item = Loader().load(read_document(path)).items[0]
    points = [np.array([(x - 0.2) / 0.8 - 0.5, 0, 0]) for x in (0.399, 0.401, 0.899, 0.901)]
    hits = [item.visual.is_hit(item, point, lambda *_: 1) for point in points]
    assert hits == [False, True, True, False]
