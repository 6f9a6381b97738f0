"""The simulated camera: it frames the whole design, fills its picture, and films as a real one does."""

import json

import cv2
import numpy as np
import pytest
from PIL import Image

import scene
from scene.app.load.loader import Loader, load_project, read_document
from scene.app.load.tracked_footage import TrackedFootage
from scene.model.errors import InputError
from scene.model.geometry.transforms import QUAD_CORNERS, compose
from scene.model.targets import outline_of
from scene.model.timing.director import ClockStates
from scene.model.timing.timeline import Timeline
from scene.tracking.planar import geometry
from scene.tracking.planar.tracker import Tracker
from scene.tracking.simulator import film
from tests.conftest import ROOT
from tests.support.filming import artwork
from tests.support.media import solid, write_clip, write_picture
from tests.support.profiles import rgb_profile, stored_in

CARD = {"card": {"image": ROOT / "assets/card.jpg", "width": 0.09}}
SHAPES = [(1280, 720), (720, 1280), (1000, 1000)]
PLACES = ["table", "wall", "room"]
BUTTON = {"plane": [0.09, 0.012], "color": "red", "anchor": "card", "position": [0, -0.09, 0]}


def write(folder, background="simulator", anchors=CARD, objects=(), **output):
    keys = {"background": background, "anchors": anchors, "objects": objects, "output": output}
    (folder / "scene.yaml").write_text(json.dumps(keys, default=str))
    return folder / "scene.yaml"


def load(*arguments, **output):
    return load_project(write(*arguments, **output))


def camera_of(project):
    return project.backdrop.clip.generate.simulator


def corners(camera, time, spread=0, number=0):
    target, centre = camera.plan.spreads[spread].prints[number]
    outline = outline_of(target.size) + np.array([*centre, 0, 0])
    return camera.lens.project(outline @ camera.pose(time).T)


def markers(*widths):
    return {f"m{at}": {"marker": at, "width": width} for at, width in enumerate(widths)}


def outermost(project, lens, poses_at):
    """Returns how far out any quad ever is, where 1 is the picture's edge."""
    timeline, furthest = Timeline(project), 0
    count = len(timeline.director.clocks)
    for time in np.arange(0, 12, 0.23):
        clocks = ClockStates([time] * count, [], [True] * count)
        shapes = timeline.at(clocks, poses_at(time), np.eye(4)).shapes
        seen = lens.project((shapes @ QUAD_CORNERS.T).mT)
        furthest = max(furthest, np.abs(seen / lens.centre - 1).max())
    return furthest


@pytest.mark.parametrize("seed", range(18))
def test_any_design_stays_in_the_picture_and_fills_it(tmp_path, seed):
    rng = np.random.default_rng(seed)

    def place():
        return rng.uniform((-0.07, -0.07, 0), (0.07, 0.07, 0.09)).tolist()

    objects = [
        {
            "plane": rng.uniform(0.01, 0.08, 2).tolist(),
            "anchor": "card",
            "position": place(),
            "rotation": [int(rng.choice([0, 90])), 0, 0],
            "billboard": [False, True, "upright"][rng.integers(3)],
            "visible": bool(rng.integers(2)),
            "motion": str(rng.choice(["float", "spin", "pulse", "pop-in"])),
            "keyframes": [{"time": time, "position": place()} for time in (0, 2)][
                : rng.integers(3)
            ],
        }
        for _ in range(3)
    ]
    background = {"simulator": PLACES[seed % 3], "angle": rng.uniform(35, 90) if seed > 8 else None}
    project = load(tmp_path, background, CARD, objects, size=SHAPES[seed // 3 % 3])
    camera = camera_of(project)
    reach = outermost(project, camera.lens, lambda time: {"card": camera.pose(time)})
    paper = max(np.abs(corners(camera, t) / camera.lens.centre - 1).max() for t in range(12))
    assert not project.notices and 0.65 < max(reach, paper) < 1


@pytest.mark.slow
def test_a_button_below_a_card_is_whole_in_a_tracked_render(tmp_path):
    with scene.load(write(tmp_path, objects=[BUTTON], size=[180, 320], fps=24)) as renderer:
        for time in range(12):
            is_red = (np.abs(renderer.frame(time)[..., :3] - np.array([255, 0, 0])) < 12).all(
                axis=2
            )
            assert is_red[2:-2, 2:-2].sum() == is_red.sum() > 400


@pytest.mark.slow
def test_a_tall_figure_and_a_mural_stay_in_the_tracked_room(tmp_path):
    anchors = {"floor": {"plane": "floor"}, "wall": {"plane": "wall"}}
    objects = [
        {"plane": [1.5, 4], "anchor": "floor", "position": [0, 2, 0], "billboard": "upright"},
        {"plane": [6, 1], "anchor": "wall"},
    ]
    project = load(tmp_path, "simulator", anchors, objects, fps=24)
    frames = TrackedFootage(project).frames

    def poses_at(time):
        return {name: frames[round(24 * time)].anchors[name].pose for name in anchors}

    assert 0.7 < outermost(project, frames[0].lens, poses_at) < 1


@pytest.mark.parametrize("height", [2, 500])
def test_a_huge_design_leaves_the_print_large_enough_to_find(tmp_path, height):
    giant = {"name": "giant", "box": [height] * 3, "anchor": "card", "position": [0, 0, height / 2]}
    project = load(tmp_path, "simulator", CARD, [giant, BUTTON])
    assert "cuts off giant," in project.notices[0].message
    assert len(project.with_output(size=(720, 1280)).notices) == 1
    picture = geometry.Pyramid(camera_of(project).frame(0)[0])
    assert Tracker(project.targets_by_anchor).search(picture, ["card"], thorough=True)


def test_the_light_and_not_a_shadows_key_leaves_room_for_shadows(tmp_path):
    figure = {"box": [0.02, 0.02, 0.15], "anchor": "card", "position": [0.04, 0, 0.075]}
    path, views = write(tmp_path, objects=[figure], size=[720, 1280]), []
    for shadow in (0, 1):
        keys = {
            "light": {"azimuth": -90, "elevation": 56},
            "objects": [figure | {"shadow": shadow}],
        }
        path.write_text(json.dumps(json.loads(path.read_text()) | keys))
        camera = camera_of(load_project(path))
        tip = 0.05 + 0.15 / np.tan(np.radians(56)), 0, 0, 1
        views.append([camera.lens.project(camera.pose(time) @ tip)[0] for time in range(12)])
    assert views[0] == views[1] and 600 < max(views[0]) < 720


def test_an_object_that_flies_far_off_does_not_shrink_the_rest(tmp_path):
    keys = [{"time": 0, "position": [0, 0, 0]}, {"time": 2, "position": [9, 0, 9]}]
    bird = {"name": "bird", "plane": [0.02, 0.02], "anchor": "card", "keyframes": keys}
    alone, both = (load(tmp_path, "simulator", CARD, each) for each in ([BUTTON], [BUTTON, bird]))
    assert corners(camera_of(both), 0) == pytest.approx(corners(camera_of(alone), 0), abs=1)
    assert "cuts off bird," in both.notices[0].message


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(("distance", "angle"), [(0.02, 45), (0.08, 90), (0.5, 60), (3, 25)])
def test_the_camera_takes_a_distance_and_an_angle(tmp_path, place, distance, angle):
    project = load(tmp_path, {"simulator": place, "distance": distance, "angle": angle})
    poses = np.linalg.inv([camera_of(project).pose(time) for time in np.arange(0, 12, 0.5)])
    assert np.linalg.norm(poses[:, :3, 3], axis=1).mean() == pytest.approx(distance, rel=0.03)
    assert any("too small" in each.message for each in project.notices) == (distance == 3)
    back = poses[:, :3, 2].mean(axis=0)
    assert np.degrees(np.arctan2(back[2], np.hypot(*back[:2]))) == pytest.approx(angle, abs=1.5)


@pytest.mark.slow
@pytest.mark.parametrize("place", PLACES)
def test_there_is_no_void_from_anywhere(tmp_path, place):
    views = (2, 10, (960, 540)), (900, 25, (540, 960)), (0.7, 90, (960, 960))
    for distance, angle, size in views:
        background = {"simulator": place, "distance": distance, "angle": angle}
        camera = camera_of(load(tmp_path, background, size=size))
        for number in (0, 90, 270):
            luma = camera.frame(number)[0].copy()
            cv2.fillConvexPoly(luma, corners(camera, number / 30).astype(np.int32), 128)
            assert cv2.blur(luma, (25, 25)).min() > 45


@pytest.mark.slow
@pytest.mark.parametrize(("place", "size"), list(zip(PLACES, SHAPES, strict=True)))
def test_a_print_fills_the_view_and_is_found_where_it_is(tmp_path, place, size):
    project = load(tmp_path, {"simulator": place}, size=size)
    camera, tracker = camera_of(project), Tracker(project.targets_by_anchor)
    for number in (0, 250):
        truth, picture = corners(camera, number / 30), geometry.Pyramid(camera.frame(number)[0])
        assert (np.ptp(truth, axis=0) / size).max() > 0.5
        lock = tracker.search(picture, ["card"], thorough=True)["card"]
        found = geometry.apply(lock.observation.homography, geometry.UNIT_SQUARE)
        assert np.abs(found - truth).max() < 0.5


def test_the_footage_takes_the_outputs_size_and_rate(tmp_path):
    project = load(tmp_path)
    assert (project.size, project.fps, project.duration) == ((960, 540), 30, 12)
    assert project.with_output(fps=10).backdrop is project.backdrop
    sizes = (1080, 1920), (1281, 721), (320, 180), (7680, 4320)
    filmed = [project.with_output(size=size).backdrop.size for size in sizes]
    assert filmed == [(1080, 1920), (1282, 722), (960, 540), (3840, 2160)]
    for fps in (12, 25, 30000 / 1001, 60):
        times = project.with_output(fps=fps).backdrop.clip.times
        shown = [times.starts[times.index_at(number / fps)] for number in range(100)]
        assert shown == pytest.approx(np.arange(100) / fps)


def edge_card(folder):
    """Returns the anchors of a card whose middle is white on the left and black on the right."""
    art = cv2.resize(artwork(1), (2400, 1800))
    art[300:1500, 600:1200], art[300:1500, 1200:1800] = 255, 0
    return {"card": {"image": write_picture(folder / "edge.png", art), "width": 0.2}}


def edge_spread(luma, x, y):
    """Returns the standard deviation of the blur across the upright edge at a pixel."""
    steps = -np.diff(luma[round(y) - 4 : round(y) + 4, round(x) - 40 : round(x) + 40].mean(axis=0))
    steps, places = np.where(steps > 4, steps, 0), np.arange(79)
    return np.sqrt(np.cov(places, aweights=steps, ddof=0))


@pytest.mark.slow
def test_it_is_sharp_at_1080p_with_white_paper_and_modest_noise(tmp_path):
    camera = camera_of(load(tmp_path, "simulator:wall", edge_card(tmp_path), size=[1920, 1080]))
    luma, blue, red = camera.seen_from(camera.pose(0))
    x, y = camera.lens.project(camera.pose(0)[:3, 3])
    assert edge_spread(luma, x, y) < 0.85
    left, top = round(x) - 140, round(y) - 50
    paper = luma[top : top + 100, left : left + 100]
    assert paper.mean() > 240 and paper.std() == pytest.approx(film.NOISE, rel=0.1)
    assert (blue[top // 2, left // 2], red[top // 2, left // 2]) == (128, 128)


@pytest.mark.parametrize("fps", [30, 120])
def test_motion_blur_is_the_motion_during_the_exposure(tmp_path, fps):
    anchors = edge_card(tmp_path) | markers(0.2)
    camera = camera_of(load(tmp_path, {"simulator": "wall", "prints": "in-turn"}, anchors, fps=fps))
    camera.pose = lambda _time: compose((0, 0, -0.3))
    pitch, start = camera._stops[1], camera.plan.spreads[1].start - 1
    # A tenth of the way through the change, the smoothstep has gone 0.028 at a speed of 0.54.
    pixels = pitch * camera.lens.focal[0] / 0.3
    luma = camera.frame(round((start + 0.1) * fps))[0]
    length = 0.54 * pixels * min(1 / 60, 1 / fps)
    sharp = edge_spread(camera.frame(0)[0], 480, 270)
    blur = edge_spread(luma, 480 - 0.028 * pixels, 270)
    assert np.sqrt(12 * (blur**2 - sharp**2)) == pytest.approx(length, rel=0.15)


@pytest.mark.parametrize("seed", range(4))
def test_prints_that_are_together_stay_whole_in_view_and_apart(tmp_path, seed):
    rng, size = np.random.default_rng(seed), SHAPES[seed % 2]
    sides = rng.uniform(0.03, 0.3, rng.integers(2, 7))
    background = {"simulator": PLACES[seed // 2], "prints": "together"}
    camera = camera_of(load(tmp_path, background, markers(*sides), size=size))
    seen = np.array([corners(camera, t / 4, 0, n) for n in range(len(sides)) for t in range(48)])
    assert ((seen > 0) & (seen < size)).all()
    centres = np.array([each.centre for each in camera.plan.spreads[0].prints])
    gaps = np.abs(centres - centres[:, None]).max(axis=2) - (sides + sides[:, None]) / 2
    assert (gaps[~np.eye(len(sides), dtype=bool)] > 0).all()


@pytest.mark.parametrize(
    ("anchors", "prints", "spreads"),
    [
        (markers(0.1, 0.1, 0.2), None, 1),
        (markers(0.1, 0.1, 0.1, 0.1), None, 4),
        (markers(0.05, 0.6), None, 2),
        ({name: {"marker": 1} for name in "abcd"}, None, 1),
        (markers(0.1, 0.1), "In_Turn", 2),
        (markers(*[0.1] * 5), "together", 1),
    ],
)
def test_which_prints_come_in_turn(tmp_path, anchors, prints, spreads):
    project = load(tmp_path, {"simulator": "table", "prints": prints}, anchors)
    assert len(camera_of(project).plan.spreads) == spreads


def test_a_page_stays_until_its_clips_have_played(tmp_path):
    clip = write_clip(tmp_path / "a.mp4", [solid((255, 0, 0))] * 40, fps=10)
    objects = [
        {"video": clip, "anchor": "m1", "triggers": [{"when": "end", "do": "show", "target": "b"}]},
        {"name": "b", "video": clip, "anchor": "m1", "visible": False},
    ]
    project = load(tmp_path, "simulator", markers(*[0.1] * 4), objects)
    assert [each.start for each in camera_of(project).plan.spreads] == [0, 4, 13.5, 17.5]
    assert project.duration == 20.5
    assert project.with_output(duration=12).footage.clip.times.duration == pytest.approx(12)


@pytest.mark.slow
@pytest.mark.parametrize("place", ["table", "wall"])
def test_each_page_is_found_in_its_turn_and_alone(tmp_path, place):
    anchors = {
        f"p{n}": {"image": write_picture(tmp_path / f"{n}.png", artwork(n + 1)), "width": 0.2}
        for n in range(3)
    }
    project = load(
        tmp_path, {"simulator": place, "prints": "in-turn"}, anchors, duration=4.4, fps=24
    )
    footage, camera = TrackedFootage(project), camera_of(project)
    for number, frame in enumerate(footage.frames):
        page, share = camera.plan.spread_at(number / 24)
        assert len(frame.anchors) <= 1
        if not share:
            truth = corners(camera, number / 24, page)
            assert np.abs(frame.anchors[f"p{page}"].corners(frame.lens) - truth).max() < 1
            assert (np.ptp(truth, axis=0) / project.size).max() > 0.5
    events = [f"{each.kind} {each.subject}" for each in footage.events(0) if each.time < 4.3]
    assert events[-1] == "found p2" and "lost p0" in events[: events.index("found p1") + 2]


@pytest.mark.slow
def test_fifty_pages_keep_three_textures(tmp_path):
    camera = camera_of(load(tmp_path, "simulator", markers(*[0.1] * 50)))
    for spread in camera.plan.spreads[1::7]:
        camera.frame(round((spread.start - 0.5) * 30))
    assert camera._sheets.cache_info().currsize == 3


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(40, 30), (300, 4000), (2400, 3000)])
def test_a_photo_fills_the_picture_upright_and_in_its_true_colours(tmp_path, shape):
    top, bottom = (200, 90, 60), (70, 110, 190)
    pixels = np.full((*shape, 3), stored_in("p3", top, 2.2), np.uint8)
    pixels[shape[0] // 2 :] = stored_in("p3", bottom, 2.2)
    exif = Image.Exif()
    exif[0x0112] = 6
    photo = tmp_path / "desk.jpg"
    Image.fromarray(np.rot90(pixels)).save(
        photo, exif=exif, icc_profile=rgb_profile("p3", 2.2), quality=98
    )
    project = load(tmp_path, {"simulator": "table", "photo": photo, "distance": 0.6})
    for number in (0, 90, 270):
        luma, blue, red = camera_of(project).frame(number)
        rgb = cv2.cvtColor(
            np.dstack([cv2.blur(luma, (9, 9))[::2, ::2], red, blue]), cv2.COLOR_YCrCb2RGB
        )
        assert np.abs(rgb[:40] - np.array(top)).max() < 6
        assert np.abs(rgb[-40:] - np.array(bottom)).max() < 6


@pytest.mark.slow
def test_a_photo_is_collected_and_never_published(tmp_path, cli):
    photo = write_picture(tmp_path / "desk.png", solid((1, 200, 3), (77, 55)))
    path = write(tmp_path, {"simulator": "table", "photo": "desk.png"}, CARD, [BUTTON])
    assert cli("collect", path, "-o", "all").status == 0
    assert load_project(tmp_path / "all/scene.yaml").scene.background.photo.is_relative_to(
        tmp_path / "all"
    )
    assert cli("export", path, "--to", "xr-frame", "-o", "site").status == 0
    for each in filter(lambda each: each.is_file(), (tmp_path / "site").rglob("*")):
        assert b"desk.png" not in each.read_bytes() + each.name.encode()
        assert each.suffix not in (".png", ".jpg") or Image.open(each).size != (77, 55)
    photo.unlink()
    project = Loader(placeholders=True).load(read_document(path))
    assert project.backdrop and [each.path for each in project.missing] == [photo]


def test_the_editor_holds_the_framing_until_it_lets_go(tmp_path):
    loader, moved = Loader(), BUTTON | {"position": [0, -0.15, 0]}
    first = loader.load(read_document(write(tmp_path, objects=[BUTTON])))
    loader.holds_framing = True
    assert loader.load(read_document(write(tmp_path, objects=[moved]))).backdrop is first.backdrop
    loader.holds_framing = False
    fresh = loader.load(read_document(tmp_path / "scene.yaml"))
    afresh = camera_of(load_project(tmp_path / "scene.yaml"))
    assert corners(camera_of(fresh), 1) == pytest.approx(corners(afresh, 1))
    assert np.ptp(corners(afresh, 1)[:, 0]) < 0.9 * np.ptp(corners(camera_of(first), 1)[:, 0])


@pytest.mark.parametrize(
    ("written", "surface"),
    [
        ("simulator", "table"),
        ({"simulator": True}, "table"),
        ({"simulator": False}, None),
        ({"simulator": "Wall"}, "wall"),
        ("simulator:wall", "wall"),
    ],
)
def test_every_spelling(tmp_path, written, surface):
    assert load(tmp_path, written).scene.background.simulator == surface


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ({"simulator": "wal"}, "simulator: wal is unknown; did you mean wall"),
        ({"simulator": "table", "angle": 0}, "angle: 0 is too small; use at least 10"),
        ({"color": "red", "distance": 1}, "distance is for the simulator; add simulator: table"),
        ({"simulator": "room", "photo": "scene.yaml"}, "photo is of a table or a wall"),
        ({"simulator": "table", "photo": "scene.yaml"}, "scene.yaml"),
    ],
)
def test_mistakes_say_what_to_do(tmp_path, written, message):
    with pytest.raises(InputError, match=f":1: .*{message}"):
        load(tmp_path, written)
