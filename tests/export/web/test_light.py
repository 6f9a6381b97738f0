"""The page's light meter as it is shipped, on generated footage whose light is known."""

import json
from functools import cache, partial

import cv2
import numpy as np
import pytest
from PIL import Image

from scene.app.as_web.node_worker import node_worker, rgba_bytes
from scene.export.scripts import classic_script
from scene.export.web.light import METER, METERED_SIDE, swatches_of
from scene.model.targets import Artwork
from tests.support import filming, people
from tests.support.desktop import eventually
from tests.support.media import write_picture
from tests.support.programs import need
from tests.support.visit import chromium_only

pytestmark = pytest.mark.slow

SIZE = (384, 216)
FOCAL = SIZE[1] / 2 / np.tan(np.radians(filming.FOV / 2)) / SIZE[0]
TONES = np.repeat(np.arange(30, 241, 30.0)[:, None], 3, axis=1)
SKIN = (205, 150, 120)


def exposed(levels, gains, flare=0.0):
    """Returns sRGB levels after each channel's light is multiplied, and some is added."""
    x = np.asarray(levels) / 255
    light = np.where(x <= 0.04045, x / 12.92, ((x + 0.055) / 1.055) ** 2.4) * gains + flare
    light = np.minimum(light, 1)
    return 255 * np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)


LIGHTS = {
    "plain": lambda levels: levels,
    "warm": lambda levels: exposed(levels, (0.6, 0.4, 0.2)),
    "dark": lambda levels: exposed(levels, (0.04, 0.05, 0.08)),
    "blown": lambda levels: exposed(levels, (2.2, 2.0, 2.4)),
    "hazy": lambda levels: exposed(levels, 0.6, 0.03),
    "contrasty": lambda levels: 230 * (levels / 255) ** 1.35,
}


def lit(curve):
    """Returns what a curve makes of `TONES`."""
    x, points = TONES / 255, np.reshape(curve, (4, 3))
    weights = np.array([(1 - x) ** 3, 3 * x * (1 - x) ** 2, 3 * x * x * (1 - x), x**3])
    return 255 * np.clip((weights * points[:, None]).sum(axis=0), 0, 1)


def metered(setup, pictures, poses=None):
    """Returns what the light at the anchor `a` makes of `TONES` in each frame, at 30 a second."""
    need("node")
    rng, answers = np.random.default_rng(0), []
    with node_worker(classic_script(METER)) as worker:
        worker.send({"setup": {"prints": {}, "exposed": []} | setup})
        for number, picture in enumerate(pictures):
            size = METERED_SIDE, METERED_SIDE * picture.shape[0] // picture.shape[1]
            small = cv2.resize(np.float32(picture), size, interpolation=cv2.INTER_AREA)
            small = np.clip(small + rng.normal(0, 1.5, small.shape), 0, 255).round().astype("u1")
            frame = {"pixels": rgba_bytes(small), "width": size[0], "height": size[1]}
            frame |= {"time": number / 30, "focal": FOCAL, "shown": [] if poses else ["a"]}
            seen = {"a": poses[number].ravel().tolist()} if poses else {}
            worker.send({"picture": frame | {"poses": seen}})
            answers.append(lit(worker.answer()["lights"]["a"]))
    return np.array(answers)


def on_a_print(art, lights, distance=0.3, spoil=lambda picture, number: picture, blur=1):
    """Returns the answers and their errors for a waving print, with one light for each frame."""
    poses = [filming.waving(step / 2, distance) for step in range(len(lights))]
    height, width = art.shape[:2]
    large = 2 * SIZE[0], 2 * SIZE[1]
    soft = cv2.GaussianBlur(np.float32(art), (0, 0), blur * width * distance / 200)

    def film(number):
        corners = filming.corners(poses[number], 0.2, 0.2 * height / width, size=large) - 0.5
        source = np.float32([[0, 0], [width, 0], [width, height], [0, height]]) - 0.5
        matrix = cv2.getPerspectiveTransform(source, np.float32(corners))
        # A camera blurs first and clips last, so burnt-out paper eats into lettering.
        inks = np.float32(LIGHTS[lights[number]](soft))
        return spoil(cv2.warpPerspective(inks, matrix, large, borderValue=(90, 60, 40)), number)

    prints = {"a": swatches_of(Artwork(art, art[..., 0], (0.2, 0.2 * height / width)))}
    answers = metered({"prints": prints}, map(film, range(len(lights))), poses)
    return answers, np.abs(answers - [LIGHTS[each](TONES) for each in lights]).max(axis=(1, 2))


@pytest.mark.parametrize(
    ("light", "distance"), [*zip([*LIGHTS] * 2, [0.15, 0.3, 0.6, 0.3] * 3, strict=True)]
)
def test_a_prints_light_is_right_from_the_first_frame_and_steady(light, distance):
    answers, errors = on_a_print(filming.artwork(2), [light] * 10, distance)
    # Haze bends the darkest tones, which blur takes out of a small print.
    assert errors.max() < (10 if light == "hazy" else 6)
    assert np.abs(np.diff(answers, axis=0)).max() < 1


@pytest.mark.parametrize("light", ["warm", "dark"])
def test_black_words_on_white_show_the_light_too(light):
    assert on_a_print(filming.business_card(1), [light] * 4)[1].max() < 8


@pytest.mark.parametrize(
    ("distance", "blur", "most"), [(0.2, 0.6, 18), (0.3, 1, 10), (0.5, 1.3, 28)]
)
def test_a_white_card_whose_paper_burns_out_lightens_its_objects(distance, blur, most):
    answers, errors = on_a_print(filming.business_card(1), ["blown"] * 8, distance, blur=blur)
    assert errors.max() < most and np.abs(np.diff(answers, axis=0)).max() < 2.5


def test_burnt_out_paper_that_shows_no_gain_darkens_nothing_and_a_switch_is_followed():
    lights = [*["plain"] * 3, *["blown"] * 3, *["dark"] * 3]
    answers, errors = on_a_print(filming.marker_print(0, 3), lights, 0.25, blur=0.6)
    assert errors[:3].max() < 6 and errors[7:].max() < 6
    assert (answers[3:6] > TONES - 0.5).all()


def test_a_bent_curve_on_black_and_white_stays_near_a_change_of_exposure():
    assert on_a_print(filming.business_card(1), ["contrasty"] * 4, 0.2, blur=0.6)[1].max() < 15


def test_a_print_that_is_all_but_burnt_out_stays_steady():
    answers = on_a_print(215 + filming.artwork(2) // 7, ["blown"] * 12)[0]
    assert answers[:, -1].min() > 250 and np.abs(np.diff(answers, axis=0)).max() < 2


def fingers(picture, number):
    for finger in range(3):
        tip = 500 - 8 * number, 170 + 42 * finger
        cv2.line(picture, (768, tip[1] + 60), tip, LIGHTS["warm"](SKIN).tolist(), 40)
    return picture


def glare(picture, number):
    y, x = np.indices(picture.shape[:2])
    spot = np.exp(-((x - 300 - 8 * number) ** 2 + (y - 190) ** 2) / 2 / 30**2)
    return np.minimum(picture + 300 * spot[..., None], 255)


def smear(picture, number):
    return cv2.blur(picture, (1 + 4 * (number % 7), 3))


@pytest.mark.parametrize("spoil", [fingers, glare, smear])
def test_what_is_over_a_print_does_not_fool_it(spoil):
    answers, errors = on_a_print(filming.artwork(2), ["warm"] * 24, spoil=spoil)
    assert errors.max() < 6 and np.abs(np.diff(answers, axis=0)).max() < 1.5


@pytest.mark.parametrize(("light", "distance"), [("warm", 0.5), ("dark", 0.6)])
def test_glare_over_most_of_a_small_print_is_not_taken_for_light(light, distance):
    assert on_a_print(filming.artwork(2), [light] * 24, distance, glare)[1].max() < 14


def test_a_switch_is_followed_at_once_under_fingers():
    lights = [*["warm"] * 6, *["dark"] * 6, *["blown"] * 6, *["plain"] * 6]
    errors = on_a_print(filming.artwork(2), lights, spoil=fingers)[1]
    assert (errors.reshape(4, 6)[:, 1:].max(axis=1) < 6).all()


@cache
def panorama():
    """Returns a wall five views wide, whose things get darker and bluer to the right."""
    wall = np.hstack([filming.artwork(seed, (SIZE[0], 300)) for seed in range(5)])
    return cv2.GaussianBlur(wall * np.linspace((1, 1, 0.8), (0.25, 0.3, 0.5), 1920), (0, 0), 1)


def in_a_room(lefts, gains, spoil=lambda picture, number: picture):
    """Returns the answers and their errors for a camera that pans, rolls a little and vignettes."""
    y, x = np.indices(SIZE[::-1])
    vignette = 1 - 0.25 * (np.hypot(x - SIZE[0] / 2, y - SIZE[1] / 2) / 220)[..., None] ** 2

    def film(number):
        matrix = cv2.getRotationMatrix2D((192, 108), 4 * np.sin(number / 9), 1)
        matrix[:, 2] += lefts[number] + 12, 40 + 12 * np.sin(number / 5)
        view = cv2.warpAffine(panorama(), matrix, SIZE, flags=cv2.WARP_INVERSE_MAP | 1)
        return exposed(spoil(view, number), vignette * gains[number])

    answers = metered({"exposed": ["a"]}, map(film, range(len(lefts))))
    due = [exposed(TONES, np.divide(each, gains[0])) for each in gains]
    return answers, np.abs(answers - due).max(axis=(1, 2))


def test_a_pan_onto_darker_things_changes_nothing_and_coming_back_leaves_no_drift():
    lefts = 750 * (1 - np.cos(np.linspace(0, 2 * np.pi, 140)))
    answers, errors = in_a_room([*lefts, *[0] * 15], [1] * 155)
    assert errors.max() < 6 and errors[-1] < 1.5 and np.abs(np.diff(answers, axis=0)).max() < 1


def test_exposure_and_white_balance_are_followed_during_a_pan():
    gains = [
        *np.geomspace((1, 1, 1), (0.5, 0.35, 0.2), 30),
        *[(0.06,) * 3] * 15,
        *[(1.6,) * 3] * 15,
    ]
    errors = in_a_room(np.arange(60) * 9, gains)[1]
    assert np.delete(errors, [30, 45]).max() < 6


def test_what_first_shows_in_the_dark_is_not_blown_out_when_the_light_comes_on():
    answers = in_a_room([0] * 24, [0.03] * 8 + [1] * 8 + [0.4] * 8)[0]
    assert np.abs(answers[:16] - TONES).max() < 3
    assert np.abs(answers[18:] - exposed(TONES, 0.4)).max() < 4


@pytest.mark.parametrize("is_plain", [True, False])
def test_someone_who_walks_past_and_fills_the_picture_changes_nothing(is_plain):
    coat = np.full((216, 420, 3), 50) if is_plain else filming.artwork(9, (420, 216)) * 0.4

    def walker(picture, number):
        left = 20 * number - 440
        shown = slice(np.clip(left, 0, 384), np.clip(left + 420, 0, 384))
        picture[:, shown] = coat[:, shown.start - left : shown.stop - left]
        return picture

    # The light is dimmed while the room is hidden, which only the first view can tell.
    errors = in_a_room([0] * 55, [1] * 22 + [0.4] * 33, walker)[1]
    assert errors[:22].max() < 2 and errors[-10:].max() < 3


GREY = {"plane": [0.05, 0.05], "color": "#b4b4b4", "anchor": "a"}


def shows(visit, pixel, colour):
    eventually(lambda: np.abs(visit.page.picture()[pixel[1], pixel[0]] - colour).max() < 6)


def hold_up(visit, name, picture):
    write_picture(visit.studio.folder / name, picture)
    return f"Object.assign(lens, {json.dumps({'shows': name, 'size': picture.shape[1::-1]})})"


def lit_print(light):
    return filming.film(
        [(LIGHTS[light](filming.artwork(1)).round().astype("u1"), 0.2, FACING)], size=SIZE
    )


FACING = filming.pose((0, 0, -0.25), (0, 0, 0))
# `film` has a tone curve of its own.
FILMED = {name: light(np.full(3, 180.0)) * 0.85 + 10 for name, light in LIGHTS.items()}
# This notes the light of every frame in which the first object is drawn.
WATCH = """drawn = []; (function watch() { requestAnimationFrame(watch);
  const shape = window.alphastage?.stage?.shapes[0];
  if (shape && alphastage.stage.timeline.present.size)
    drawn.push(shape.userData.uniforms.u_objectLight?.value[14]); })()"""


@pytest.mark.browser
def test_the_page_lights_what_is_on_a_print_from_its_first_frame_and_follows_edits(visit):
    card = {"image": write_picture(visit.studio.folder / "card.png", filming.artwork(1))}
    row = [GREY, GREY | {"match": False}, {"box": [0.03] * 3, "anchor": "a", "color": "#b4b4b4"}]
    row = [each | {"position": [x, 0, 0]} for each, x in zip(row, (0, -0.06, 0.06), strict=True)]
    export = partial(visit.export, row, anchors={"a": card | {"width": 0.2}})
    export(match=True)
    visit.page.resize(SIZE)
    visit.open(hold_up(visit, "warm.png", lit_print("warm")), WATCH)
    visit.reaches("playing")
    shows(visit, (192, 108), FILMED["warm"])
    shows(visit, (140, 108), np.full(3, 180))
    box = visit.page.picture()[108, 246].astype(int)
    assert max(visit.page.value("drawn")) < 0.55 and box[0] > box[2] + 30
    visit.shot("warm")
    visit.page.value(hold_up(visit, "dark.png", lit_print("dark")))
    shows(visit, (192, 108), FILMED["dark"])
    visit.shot("dark")
    export(match=["blur"])
    visit.page.value("alphastage.reload()")
    shows(visit, (192, 108), np.full(3, 180))
    assert visit.page.value("alphastage.lighting.worker") is None
    assert not (visit.site / "light.js").exists()
    export(match="light")
    visit.page.value("alphastage.reload()")
    shows(visit, (192, 108), FILMED["dark"])


@pytest.mark.browser
def test_the_page_follows_the_exposure_on_a_floor_from_the_tap(visit):
    room = panorama()[: SIZE[1], : SIZE[0]]
    figure = GREY | {"plane": [1, 1], "position": [0, 0.5, 0]}
    visit.export([figure], anchors={"a": {"plane": "floor"}}, match=True)
    visit.page.resize(SIZE)
    visit.open(hold_up(visit, "before.png", exposed(room, 0.7)))
    visit.reaches("placing")
    visit.page.value(hold_up(visit, "tap.png", room))
    for _ in range(3):
        visit.settles()
    visit.page.click(192, 150)
    visit.reaches("playing")
    shows(visit, (192, 125), np.full(3, 180))
    visit.page.value(hold_up(visit, "after.png", LIGHTS["warm"](room)))
    shows(visit, (192, 125), LIGHTS["warm"](np.full(3, 180)))
    visit.shot("warm")


@pytest.mark.browser
@chromium_only
def test_the_page_follows_the_exposure_on_a_face(visit, models):
    drawn, _, places = people.person(people.room((480, 360)), (240, 150), 700)
    nose = 480 - round(places["nose"][0]), round(places["nose"][1])
    visit.export([GREY], anchors={"a": {"face": "nose"}}, match=True)
    visit.page.resize((480, 360))
    visit.open(hold_up(visit, "before.png", drawn))
    visit.reaches("playing")
    shows(visit, nose, np.full(3, 180))
    visit.page.value(hold_up(visit, "after.png", exposed(drawn, (0.4, 0.5, 0.7))))
    shows(visit, nose, exposed(np.full(3, 180), (0.4, 0.5, 0.7)))
    visit.shot("cool")


def test_a_render_as_on_the_web_has_the_pages_light_and_no_grain(cli, tmp_path):
    noise = np.random.default_rng(0).normal(0, 5, (*SIZE[::-1], 1))
    photo = write_picture(tmp_path / "photo.png", np.clip(lit_print("warm") + noise, 0, 255))
    path = filming.card_scene(
        tmp_path, [lit_print("warm")], [GREY | {"anchor": "card"}], background=photo, match=True
    )
    squares = []
    for flags in (["--as", "web"], []):
        assert cli("render", path, "-o", "a.png", *flags).status == 0
        squares.append(np.asarray(Image.open(tmp_path / "a.png"))[98:118, 182:202, :3])
    assert np.abs(squares[0] - FILMED["warm"]).max() < 6
    assert squares[0][..., 1].std() < 0.5 and squares[1][..., 1].std() > 2
