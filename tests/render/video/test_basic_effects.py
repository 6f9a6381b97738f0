"""The basic effects, against their formulas."""

import numpy as np
import pytest

from tests.support.media import (  # fmt: skip
    assert_close,
    disc,
    gradient,
    grey,
    over,
    packed,
    solid,
    write_clip,
    write_picture,
)

pytestmark = pytest.mark.usefixtures("every_upload")

BEHIND = (0x20, 0x40, 0x80)
RAMP = np.tile(np.linspace(255, 0, 96).round(), (64, 1))


@pytest.mark.parametrize("side", ["right", "left", "bottom", "top"])
def test_packed_sides_match_the_formula_up_to_the_split(studio, side):
    clip = write_clip(studio.folder / "a.mp4", [packed(gradient(), RAMP, side)])
    assert_close(studio.fill(clip, alpha=side), over(gradient(), RAMP, BEHIND))


@pytest.mark.parametrize(
    ("alpha", "weights"),
    [
        ("right", (0.299, 0.587, 0.114)),
        ("bottom", (0, 0, 1)),
        ({"mode": "right", "channel": "red"}, (1, 0, 0)),
    ],
)
def test_matte_channel(studio, alpha, weights):
    matte = gradient()[::-1]
    side = alpha if isinstance(alpha, str) else alpha["mode"]
    clip = write_clip(studio.folder / "a.mp4", [packed(gradient(), matte, side)])
    assert_close(studio.fill(clip, alpha=alpha), over(gradient(), matte @ weights, BEHIND))


def test_odd_halves_do_not_read_the_chroma_that_spans_the_split(studio):
    colour, matte = solid((250, 20, 20), (75, 64)), np.full((64, 75), 255)
    clip = write_clip(studio.folder / "a.mp4", [packed(colour, matte, "right")])
    assert_close(studio.fill(clip, alpha="right", size=(75, 64)), colour, worst=3)


@pytest.mark.parametrize(("threshold", "softness"), [(0.1, 0), (0.5, 0), (0.1, 0.6)])
def test_black_key(studio, threshold, softness):
    levels = np.tile(np.arange(96.0), (64, 1))
    clip = write_clip(studio.folder / "a.mp4", [grey(levels)], full=True)
    alpha = {"mode": "black", "threshold": threshold, "softness": softness}
    total = 3 * levels / 255
    matte = np.clip((total - threshold) / softness, 0, 1) if softness else total >= threshold
    assert_close(studio.fill(clip, alpha=alpha), over(grey(levels), 255 * matte, BEHIND), worst=2)


@pytest.mark.parametrize("matrix", ["bt601", "bt709", "bt2020"])
@pytest.mark.parametrize(("full", "depth", "subsample"), [(0, 8, 1), (1, 8, 0), (0, 10, 1)])
def test_matrix_range_depth_and_row_padding(studio, matrix, full, depth, subsample):
    colour = gradient((90, 62))
    clip = write_clip(
        studio.folder / "a.mp4",
        [colour],
        matrix=matrix,
        full=full,
        depth=depth,
        subsample=subsample,
    )
    assert_close(studio.fill(clip, alpha="opaque", size=(90, 62)), colour, 0.7, 4)


def test_an_untagged_matrix_is_a_stated_guess_that_a_scene_overrides(studio, probe):
    clip = write_clip(studio.folder / "a.mp4", [gradient()], matrix="bt709", tagged=False)
    assert (probe(clip)["matrix"], probe(clip)["matrix_guessed"]) == ("bt601", True)
    assert np.abs(studio.fill(clip)[..., :3] - gradient()).max() > 10
    assert_close(studio.draw([{"video": clip, "height": 1, "matrix": "bt709"}]), gradient())


def test_premultiplied_colour_is_found_and_not_darkened(studio):
    colour = gradient() * disc()[..., None] / 255
    clip = write_clip(studio.folder / "a.mp4", [packed(colour, disc(), "left")], subsample=False)
    assert_close(studio.fill(clip), over(gradient(), disc(), BEHIND))


def test_lifted_black_under_premultiplied_colour_leaves_no_haze(studio):
    colour = over(gradient(), disc(), (16, 16, 16))
    clip = write_clip(studio.folder / "a.mp4", [packed(colour, disc(), "right")], subsample=False)
    assert_close(studio.fill(clip, alpha="right"), over(gradient(), disc(), BEHIND))


@pytest.mark.parametrize("height", [0.13, 0.37, 0.6, 0.93, 2.3])
@pytest.mark.parametrize("source", ["straight", "premultiplied", "png", "half-size"])
def test_white_over_white_has_no_fringe_at_any_scale(studio, source, height):
    matte = disc(radius=0.2, edge=0.001)
    entry = {"height": height, "rotation": [0, 0, 17]}
    if source == "png":
        entry["image"] = write_picture(studio.folder / "a.png", np.dstack([grey(matte), matte]))
    elif source == "half-size":
        small = np.pad(matte.reshape(32, 2, 48, 2).mean(axis=(1, 3)), ((0, 32), (0, 48)))
        entry["video"] = write_clip(studio.folder / "a.mp4", [packed(grey(matte), small, "right")])
        rects = {"color_rect": [0, 0, 96, 64], "matte_rect": [96, 0, 48, 32]}
        entry["alpha"] = {**rects, "premultiplied": True}
    else:
        entry["video"] = write_clip(studio.folder / "a.mp4", [packed(grey(matte), matte, "right")])
        entry["alpha"] = {"mode": "right", "premultiplied": source == "premultiplied"}
    assert studio.draw([entry], background="white").min() >= 250
    assert studio.draw([entry], background="black").max(axis=(0, 1))[0] >= 240


@pytest.mark.parametrize("blend", ["add", "screen"])
def test_glow_blending(studio, blend):
    picture = write_picture(studio.folder / "a.png", np.dstack([gradient(), RAMP]))
    light, behind = over(gradient(), RAMP, 0), np.array(BEHIND)
    expected = light + behind * (1 - light / 255 if blend == "screen" else 1)
    drawn = studio.draw([{"image": picture, "height": 1, "blend": blend}])
    assert_close(drawn, np.minimum(expected, 255))


def test_a_transparent_render_has_straight_colour_and_the_right_alpha(studio):
    under = write_picture(studio.folder / "a.png", np.dstack([gradient(), RAMP]))
    top = write_picture(studio.folder / "b.png", np.dstack([gradient()[::-1], disc() * 0.6]))
    objects = [{"image": under, "height": 1}, {"image": top, "height": 1}]
    clear = studio.draw(objects, background="transparent")
    expected = over(gradient()[::-1], (disc() * 0.6).astype(int), over(gradient(), RAMP, BEHIND))
    assert_close(over(clear[..., :3], clear[..., 3], BEHIND), expected, 0.6, 2)
    assert_close(clear[:, 88:94], gradient()[:, 88:94], worst=2)


@pytest.mark.parametrize("screen", [(20, 200, 60), (30, 60, 220), (215, 205, 30)])
def test_chroma_finds_the_screen_and_leaves_no_tint(studio, screen):
    lighting = np.linspace(0.8, 1, 96)[:, None]
    subject, matte = np.array((150, 140, 145)), disc(edge=0.1)
    clip = write_clip(studio.folder / "a.mp4", [over(subject, matte, lighting * screen)])
    drawn = studio.fill(clip, alpha="chroma", background="transparent")
    assert drawn[matte == 0, 3].max() <= 8
    assert drawn[matte == 255, 3].min() >= 245
    soft = (drawn[..., 3] > 60) & (drawn[..., 3] < 220)
    assert soft.sum() > 100
    assert np.ptp(drawn[soft, :3].astype(int), axis=1).mean() < 0.25 * np.ptp(screen)


@pytest.mark.parametrize(
    ("transfer", "grey_signal", "white_signal"), [(18, 0.38, 0.75), (16, 0.38, 0.58)]
)
def test_hdr_looks_normal(studio, transfer, grey_signal, white_signal):
    """ITU-R BT.2408 gives the signals of an 18% grey card and of diffuse white."""
    signal = np.repeat([0, grey_signal, white_signal, 1], 24) * 255
    frame = grey(np.tile(signal, (64, 1)))
    clip = write_clip(
        studio.folder / "a.mp4", [frame], matrix="bt2020", depth=10, transfer=transfer
    )
    black, card, white, peak = studio.fill(clip, alpha="opaque")[32, 12::24, 1]
    assert black <= 1 and 95 <= card <= 125 and 220 <= white < peak


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_rotated_clips_stand_upright_and_name_their_side_as_displayed(studio, quarters):
    stored = np.rot90(packed(gradient(), disc(), "right"), -quarters)
    clip = write_clip(studio.folder / "a.mp4", [stored], rotation=90 * quarters)
    assert_close(studio.fill(clip, alpha="right"), over(gradient(), disc(), BEHIND))


def test_non_square_pixels_widen_the_content(studio, probe):
    clip = write_clip(studio.folder / "a.mp4", [gradient((48, 64))], aspect=2)
    assert (probe(clip)["width"], probe(clip)["height"]) == (96, 64)
    assert_close(studio.fill(clip), gradient())
