"""`pins.js` places and picks as the desktop does, and pinned pictures have a phone's pixels."""

from itertools import product

import numpy as np
import pytest
from PIL import Image

from scene.app.load.loader import load_project
from scene.export.bundle import Bundle
from scene.export.director_data import director_literal
from scene.export.media_files import MediaFiles
from scene.media.alpha.unpack import unpack
from scene.media.decode.clips import first_picture
from scene.model.picking import ScreenCamera, pick
from scene.model.timing.timeline import Timeline
from scene.model.video.alpha_layout import Rect
from scene.system.terminal.progress import silently
from tests.export.test_director_twin import Unpacked
from tests.export.test_picking_twin import HIDES, ring
from tests.support.media import gradient, write_clip, write_picture
from tests.support.node import importing, node_function
from tests.support.pins import PLACES

RUN = importing("Timeline", "templates/timeline.js") + importing("pick", "templates/picking.js")
RUN += importing("PinLayout", "templates/pins.js")
RUN += """
function answer(data, screen, worlds, taps) {
  const timeline = new Timeline(eval(`(${data})`));
  timeline.advance(0);
  const layout = new PinLayout(timeline, timeline.scene.pins);
  layout.update(screen);
  // The first object is in the world, and under every tap.
  const rayIn = (tap) => (index) => (index ? layout.rayIn(index, worlds[index], tap) : [[0, 0, 1], [0, 0, 0]]);
  const picked = taps.map((tap) => pick(timeline, rayIn(tap)));
  return { origins: [...layout.origins], frames: [...layout.frames], room: layout.room(), picked };
}
"""
WALL = {"plane": [100, 100], "triggers": HIDES}


def generated(random, picture, depth=0):
    """Returns a pinned object, which may carry others."""
    kinds = [{"image": picture, "width": 0.3}, {"plane": [0.3, 0.1]}, {"children": []}]
    entry = kinds[random.integers(3)] | {
        "position": random.uniform(-0.1, 0.1, 3).tolist(),
        "rotation": random.uniform(-50, 50, 3).tolist(),
        "scale": random.uniform(0.6, 1.4, 3).tolist(),
        "visible": bool(random.integers(6)),
    }
    if not depth or not random.integers(5):
        entry["screen"] = [*PLACES][random.integers(9)]
    children = range(random.integers("children" in entry, 3) if depth < 2 else 0)
    entry["children"] = [generated(random, picture, depth + 1) for _ in children]
    return entry if depth < 2 or "image" in entry else entry | {"plane": [0.1, 0.1]}


def test_generated_scenes_on_any_screen(studio):
    random, picture, tapped = np.random.default_rng(5), ring(studio.folder), set()
    with node_function(studio.folder, RUN) as node:
        for fit, size in product(["cover", "contain", "stretch"], [(390, 844), (1024, 768)]):
            frame = {"image": picture, "fit": fit, "screen": [*PLACES][random.integers(9)]}
            objects = [WALL, frame, *(generated(random, picture) for _ in range(4))]
            loaded = load_project(studio.write(objects))
            data = director_literal(Bundle(loaded, Unpacked(studio.folder, silently)))
            project = loaded.on_a_phone(size).with_frames_fitted(aspect := size[0] / size[1])
            timeline = Timeline(project)
            state, view = timeline.at(timeline.director.at(0, [])), timeline.viewpoint(0, aspect)
            eye = ScreenCamera(view.view(), view.projection(aspect), Rect(0, 0, *size))
            asset = project.items[1].asset
            alpha = unpack(asset, first_picture(asset.clip), (48, 48))[..., 3]

            def alpha_at(number, u, v, items=project.items, alpha=alpha):
                return alpha[int(v * 48), int(u * 48)] if items[number].spec.key == "image" else 1

            shares = random.uniform(0, 1, (60, 2))
            worlds = state.worlds.mT.reshape(-1, 16).tolist()
            screen = {"size": size, "insets": [0] * 4}
            theirs = node(data, screen, worlds, ((shares - 0.5) * (2, -2)).tolist())
            assert [root for root, _ in theirs["origins"]] == [*project.pins]
            for root, origin in theirs["origins"]:
                assert origin == pytest.approx(state.parents[root, :2, 3], abs=1e-6)
            [(_, fitted)] = theirs["frames"]
            assert fitted["size"] == pytest.approx(project.items[1].size)
            assert fitted["uniforms"]["u_window"] == pytest.approx(project.items[1].framing.window)
            ours = [pick(project, state, eye, share * size, alpha_at) for share in shares]
            assert theirs["picked"] == ours
            tapped |= {*ours}
    assert len(tapped) > 8 and {0, 1} <= tapped


@pytest.mark.parametrize(
    ("objects", "room"),
    [
        ([{"screen": "top"}], [0, 20 + 16 + 40, 400, 740]),
        ([{"screen": "top"}, {"screen": "center", "visible": False}], [0, 76, 400, 740]),
        ([{"screen": "top"}, {"screen": "center"}], [0, 420, 400, 740]),
        ([{"screen": "left", "plane": [0.1, 2]}], [56, 20, 344, 740]),
        ([{"screen": "center", "plane": [1, 2]}, {"screen": "bottom"}], [0, 20, 400, 684]),
    ],
)
def test_hints_get_the_largest_room_among_what_shows(studio, objects, room):
    project = load_project(studio.write([WALL, *({"plane": [0.4, 0.1]} | it for it in objects)]))
    data = director_literal(Bundle(project, Unpacked(studio.folder, silently)))
    with node_function(studio.folder, RUN) as node:
        assert node(data, {"size": [400, 800], "insets": [0, 20, 0, 60]}, [], [])["room"] == room


@pytest.mark.parametrize(("is_web", "shorter"), [(True, 1080), (False, 1320)])
def test_pictures_have_the_pixels_that_a_phone_can_show(studio, is_web, shorter):
    folder = studio.folder
    large = write_picture(folder / "large.png", gradient((1200, 600)))
    clip = write_clip(folder / "a.mp4", [gradient((640, 320))] * 2)
    grows = [{"time": 0, "scale": 1}, {"time": 1, "scale": 2}]
    objects = [
        {"image": large, "width": 0.2},
        {"image": large, "width": 0.2, "keyframes": grows},
        {"image": large, "width": 2},
        {"image": large, "fit": "cover"},
        {"video": clip, "alpha": "opaque", "width": 0.2},
        {"text": "Stamps", "size": [0.5, 0.1]},
    ]
    project = load_project(studio.write([each | {"screen": "top"} for each in objects]))
    bundle = Bundle(project, MediaFiles(folder / "assets", silently), is_web=is_web)
    fifth = np.array([0.2, 0.1]) * shorter
    wanted = [fifth, 2 * fifth, (1200, 600), (1200, 600), fifth, fifth * (2.5, 1)]
    files = [node.texture_file for node in bundle.nodes.values()]
    sizes = [Image.open(folder / "assets" / (it.placeholder or it.name)).size for it in files]
    assert np.abs(np.subtract(sizes, wanted)).max() <= 2
    assert not bundle.left_out
