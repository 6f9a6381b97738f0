"""Rendered text against rectangles that are worked out here. A metre is 400 pixels."""

import numpy as np
import pytest
from fontTools.ttLib import TTCollection, TTFont

from tests.support.fonts import BLUE, RED, bounds, covered, write_font

SIZE = (600, 400)
BARE = 0.03  # ems of padding


@pytest.fixture
def draw(studio, monkeypatch):
    monkeypatch.setenv("ALPHASTAGE_FONTS", str(studio.folder / "installed"))
    font = write_font(studio.folder / "blocks.ttf")

    def call(background="black", **keys):
        return studio.draw([{"font": font, **keys}], size=SIZE, background=background).astype(int)

    return call


def blocks(em, cells, width=0.6):
    """Returns the coverage of glyphs that are centred at `cells`, in ems from the middle."""
    corners = [(x - 0.3, y - 0.35, x - 0.3 + width, y + 0.35) for x, y in cells]
    return covered(SIZE, np.array(corners) * em + (300, 200, 300, 200))


def assert_matches(channel, expected):
    """Asserts that only the pixels on an edge differ, and those not by much."""
    error = np.abs(channel / 255 - expected)
    assert error.max() < 0.45  # Bilinear filtering can take 7/16 from a corner.
    assert error.sum() < 0.06 * expected.sum()


@pytest.mark.parametrize(
    ("keys", "em"),
    [
        ({}, 400 / (2 + 2 * BARE)),
        ({"width": 0.5}, 200 / (2 + 2 * BARE)),
        ({"height": 0.25}, 100 / (1.25 + 2 * BARE)),
        ({"size": [1.4, 0.25]}, 100 / (1.25 + 2 * BARE)),
        ({"width": 0.5, "height": 0.9}, 200 / (2 + 2 * BARE)),
        ({"font_size": 0.2}, 80),
        ({"width": 1, "padding": 0.25}, 200 / (2 + 2 * BARE)),
    ],
)
def test_the_size_keys_are_the_quads_and_never_stretch_a_glyph(draw, keys, em):
    assert_matches(draw(text="AB", **keys)[..., 0], blocks(em, [(-0.5, 0), (0.5, 0)]))


@pytest.mark.parametrize(("align", "x"), [("left", -1), ("centre", 0), ("right", 1)])
def test_lines_are_aligned(draw, align, x):
    cells = [(-1, -0.625), (0, -0.625), (1, -0.625), (x, 0.625)]
    assert_matches(draw(text="ABA\nB\n", align=align, font_size=0.2)[..., 0], blocks(80, cells))


def test_a_box_wraps_its_text_and_the_fill_covers_all_of_it(draw):
    picture = draw(text="AB AB", size=[0.6, 0.9], fill="blue", padding=0.05, radius=0)
    cells = [(x, y) for x in (-0.5, 0.5) for y in (-0.625, 0.625)]
    assert_matches(picture[..., 0], blocks(200 / (2 + 2 * BARE), cells))
    assert np.abs(picture[..., 2] / 255 - covered(SIZE, [(180, 20, 420, 380)])).max() < 0.02


def test_a_width_and_a_font_size_wrap_and_the_height_follows(draw):
    picture = draw(text="AB AB AB", width=1, font_size=0.25, fill="blue", padding=0)
    assert np.allclose(bounds(picture[..., 2] > 127), (100, 9.5, 500, 390.5), atol=1)


def test_corners_are_quarter_circles_in_metres(draw):
    picture = draw(text="A", size=[1, 0.5], fill="blue", radius=0.1)
    y, x = np.abs(np.mgrid[:400, :600] + 0.5 - np.reshape([200, 300], (2, 1, 1)))
    beyond = np.hypot(np.maximum(x - 160, 0), np.maximum(y - 60, 0)) - 40
    assert np.abs(picture[..., 2] / 255 - np.clip(0.5 - beyond, 0, 1)).max() < 0.3


def test_a_bare_fill_has_padding_round_corners_and_readable_letters(draw):
    button = draw(text="AB", height=0.43, fill="blue")  # An em is 80 pixels.
    assert_matches(button[..., 0], blocks(80, [(-0.5, 0), (0.5, 0)]))
    assert np.allclose(bounds(button[..., 2] > 127), (148, 114, 452, 286), atol=1)
    assert button[117, 151, 2] == 0
    assert draw(text="AB", height=0.43, fill="white")[200, 260, :3].max() < 40


def test_an_outline_is_as_wide_as_asked_and_round_at_the_corners(draw):
    picture = draw(text="A", font_size=0.5, color="white", outline="red", outline_width=0.1)
    y, x = np.abs(np.mgrid[:400, :600] + 0.5 - np.reshape([200, 300], (2, 1, 1)))
    beyond = np.hypot(np.maximum(x - 60, 0), np.maximum(y - 70, 0)) - 20
    assert_matches(picture[..., 0], np.clip(0.5 - beyond, 0, 1))
    assert_matches(picture[..., 1], blocks(200, [(0, 0)]))


@pytest.mark.parametrize("turn", [0, 70])
def test_edges_have_no_dark_fringe(draw, turn):
    keys = {"text": "Soft edges", "font": None, "rotation": [0, turn, 10]}
    assert draw("white", **keys).min() >= 253
    clear = draw("transparent", color="#ff8000", **keys)
    edge = clear[(clear[..., 3] > 20) & (clear[..., 3] < 235), :3]
    assert len(edge) > 300 and np.abs(edge - (255, 128, 0)).max() <= 4


@pytest.mark.parametrize("em", [30, 300, 3000, 60_000])
def test_a_corner_is_sharp_at_any_size(draw, em):
    """The glyph's top left corner is put in the middle of the picture."""
    metres = em / 400
    picture = draw(text="A", font_size=metres, position=[0.3 * metres, -0.35 * metres, 0])
    assert np.abs(picture[..., 0] / 255 - blocks(em, [(0.3, 0.35)])).max() < 0.45


def test_a_floor_that_passes_behind_the_camera_is_sharp_nearby(draw):
    keys = {"font_size": 2, "rotation": [-90, 0, 0], "position": [0.6, -0.2, 0]}
    column = draw(text="A", **keys)[300:, 297:303, 0]
    assert column[:, :2].max() < 10 and column[:, -2:].min() > 245


@pytest.mark.slow
def test_a_frame_does_not_depend_on_the_frames_before_it(studio):
    keys = [{"time": 0, "scale": 0.1}, {"time": 1, "scale": 1}, {"time": 2, "scale": 40}]
    objects = [{"text": "Zoom", "outline": "red", "keyframes": keys}]
    times = [0, 0.8, 0.9, 1, 1.5, 1.9, 2]
    forward = studio.frames(objects, times, size=SIZE)
    backward = studio.frames(objects, times[::-1], size=SIZE)[::-1]
    assert np.array_equal(forward, backward) and len({each.tobytes() for each in forward}) == 7


@pytest.mark.parametrize("kind", ["colr0", "colr1", "sbix"])
def test_colour_fonts_of_windows_and_macos_are_found_and_drawn(draw, studio, kind):
    write_font(studio.folder / "installed/plain.ttf", "😀", "A Sans")
    write_font(studio.folder / "installed/colour.ttf", "😀", "Faces", kind=kind)
    picture = draw(text="😀", font_size=0.5, color="lime")[..., :3]
    assert np.allclose(bounds(picture.max(axis=2) > 127), (240, 130, 360, 270), atol=1)
    assert np.abs(picture[135:195, 245:355] - RED).max() <= 2
    assert np.abs(picture[205:265, 245:355] - BLUE).max() <= 2


def test_weight_picks_a_face_of_a_collection_or_a_variable_fonts_axis(draw, studio):
    bold = write_font(studio.folder / "b.otf", weight=700, ink=(200, 5, 900, 705), kind="cff")
    collection = TTCollection()
    collection.fonts = [TTFont(studio.folder / "blocks.ttf"), TTFont(bold)]
    collection.save(studio.folder / "both.ttc")
    write_font(studio.folder / "installed/v.ttf", family="Vari Able", kind="variable")
    for font, weight, width in [
        ("both.ttc", "regular", 0.6),
        ("both.ttc", "Semi-Bold", 0.7),
        ("b.otf", 400, 0.7),
        ("installed/v.ttf", 900, 0.8),
        ("vari able", 650, 0.7),
    ]:
        picture = draw(text="A", font=font, weight=weight, font_size=0.5)
        assert_matches(picture[..., 0], blocks(200, [(0, 0)], width))


def test_a_font_with_no_bold_is_thickened(draw):
    plain, bold = (draw(text="A", weight=each, font_size=0.5)[..., 0].sum() for each in (400, 700))
    assert 1.04 < bold / plain < 1.15


def test_each_character_falls_back_by_itself(draw, studio):
    write_font(studio.folder / "installed/han.ttf", "A中", "Han", ink=(200, 5, 900, 705))
    expected = blocks(100, [(-1, 0), (1, 0)]) + blocks(100, [(0, 0)], 0.7)
    assert_matches(draw(text="A中B", font_size=0.25)[..., 0], expected)


def test_latin_needs_no_installed_font(draw, monkeypatch):
    keys = {"text": "Zoë Łukasz, €5", "font": None, "weight": "bold"}
    alone = draw(**keys)
    monkeypatch.delenv("ALPHASTAGE_FONTS")
    assert (alone[..., 0] > 200).sum() > 3000 and np.array_equal(alone, draw(**keys))
