"""A tap lands on the same object in an export as on the desktop."""

import numpy as np
import pytest

from scene.app.load.loader import load_project
from scene.export.bundle import Bundle
from scene.export.director_data import director_literal
from scene.media.alpha.unpack import unpack
from scene.media.decode.clips import first_picture
from scene.model.picking import ScreenCamera, pick
from scene.model.video.alpha_layout import Rect
from scene.system.terminal.progress import silently
from tests.export.test_director_twin import Unpacked
from tests.support.media import (
    barcode,
    disc,
    gradient,
    grey,
    packed,
    read_barcode,
    write_clip,
    write_picture,
)
from tests.support.node import importing, node_function
from tests.support.platforms import viewer

SIZE = (320, 240)
HIDES = [{"when": "tap", "do": "hide"}]
RUN = importing("Timeline", "templates/timeline.js") + importing("pick", "templates/picking.js")
RUN += """
function answer(data, time, rays) {
  const timeline = new Timeline(eval(`(${data})`));
  timeline.advance(time);
  return rays.map((each) => pick(timeline, (index) => each[index]) ?? null);
}
"""


def ring(folder):
    alpha = 255 - disc((64, 64), radius=0.3, edge=0.01)
    return write_picture(folder / "ring.png", np.dstack([grey(alpha * 0 + 255), alpha]))


def test_generated_scenes(studio):
    random, picture, agreed = np.random.default_rng(3), ring(studio.folder), []
    kinds = [{"image": picture}, {"plane": [1, 0.5]}, {"box": [0.5, 0.3, 0.4]}]
    with node_function(studio.folder, RUN) as node:
        for _ in range(12):
            objects = [
                kinds[random.integers(3)]
                | {
                    "position": random.uniform(-0.5, 0.5, 3).tolist(),
                    "rotation": random.uniform(-60, 60, 3).tolist(),
                    "visible": bool(random.integers(5)),
                    "triggers": HIDES,
                }
                for _ in range(5)
            ]
            project = load_project(studio.write(objects, camera={"position": [0, 0, 2]}))
            bundle = Bundle(project, Unpacked(studio.folder, silently))
            scene_state = bundle.timeline.at(bundle.timeline.director.at(0, []))
            eye = ScreenCamera(
                bundle.viewpoint.view(), bundle.viewpoint.projection(1), Rect(0, 0, 1, 1)
            )
            assets = [item.asset for item in project.items]
            alphas = [a and unpack(a, first_picture(a.clip), (48, 48))[..., 3] for a in assets]

            def alpha_at(number, u, v, alphas=alphas):
                return alphas[number][int(v * 48), int(u * 48)]

            points = random.uniform(0.2, 0.8, (40, 2))
            ours = [pick(project, scene_state, eye, point, alpha_at) for point in points]
            ends = [[(*eye.position, 1), (*eye.position + eye.direction(p), 1)] for p in points]
            rays = [(end @ np.linalg.inv(scene_state.worlds).mT)[..., :3].tolist() for end in ends]
            assert node(director_literal(bundle), 0, rays) == ours
            agreed += ours
    assert set(agreed) == {None, 0, 1, 2, 3, 4}


def test_a_clips_clear_pixels_move_with_it(studio):
    frames = [packed(gradient(), disc(centre=(x, 0.5), radius=0.2), "right") for x in (0.2, 0.8)]
    clip = write_clip(studio.folder / "a.mp4", [frames[0]] * 5 + [frames[1]] * 5)
    entry = {"video": clip, "alpha": "right", "triggers": HIDES}
    data = director_literal(
        Bundle(load_project(studio.write([entry])), Unpacked(studio.folder, silently))
    )
    rays = [[[[x, 0, 1], [x, 0, 0]]] for x in (-0.3, 0.3)]
    with node_function(studio.folder, RUN) as node:
        assert [node(data, time, rays) for time in (0.2, 0.7, 1.2)] == [
            [0, None],
            [None, 0],
            [0, None],
        ]


@pytest.mark.browser
@pytest.mark.parametrize("platform", ["web", "xr-frame"])
def test_a_tap_goes_through_a_hole_and_through_what_is_hidden(studio, platform):
    objects = [
        {"plane": [0.3, 0.3], "color": "red", "triggers": HIDES},
        {"image": ring(studio.folder), "position": [0, 0, 0.1], "triggers": HIDES},
        {"plane": [2, 2], "position": [0, 0, 0.2], "visible": False, "triggers": HIDES},
    ]
    path = studio.write(objects, size=SIZE, camera={"position": [0, 0, 1.5]})
    with viewer(platform, studio.folder / platform, SIZE) as picture:
        assert picture(path)[120, [160, 220]].tolist() == [[255, 0, 0], [255, 255, 255]]
        assert picture.tapped(160, 120)[120, [160, 220]].tolist() == [
            [32, 64, 128],
            [255, 255, 255],
        ]
        assert picture.tapped(220, 120)[120, 220].tolist() == [32, 64, 128]


@pytest.mark.browser
def test_a_clip_can_repeat_from_before_its_start(studio):
    clip = write_clip(studio.folder / "a.mp4", [barcode(number) for number in range(20)])
    entry = {"video": clip, "alpha": "opaque", "trim": [1, 1.5], "loop_from": 0.2}
    size = barcode(0).shape[1::-1]
    path = studio.write(
        [entry], size=size, camera={"position": [0, 0, size[1] / size[0] / 2], "fov": 90}
    )
    with viewer("web", studio.folder / "web", size) as picture:
        assert [read_barcode(picture(path, time)) for time in (0.05, 0.65)] == [10, 3]
