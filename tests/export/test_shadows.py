"""Shadows and the light on solids in both real runtimes, against traced rays and our own pictures."""

import numpy as np
import pytest

import scene
from scene.model.geometry import shadow_map
from tests.conftest import ROOT
from tests.render.test_shadows import (
    FIGURE,
    LYING,
    assert_only_the_surface_is_shaded,
    disc_clip,
    hovering,
    in_disc,
)
from tests.support.gltf import Gltf, pbr
from tests.support.models import write_model
from tests.support.node import importing, node_function
from tests.support.platforms import viewer
from tests.support.shadows import SIZE, Table, assert_traced, crowd, darkness, on_it, placed


@pytest.fixture(scope="module", params=["web", "xr-frame"])
def exported(request, tmp_path_factory):
    with viewer(request.param, tmp_path_factory.mktemp(request.param), SIZE) as picture:
        yield picture


@pytest.mark.browser
def test_every_kind_of_caster_is_as_traced_on_a_rug(exported, studio):
    table, rug = (
        Table("wall", 130, 40),
        {"plane": [3, 3], "color": "white", "position": [0, 0, 0.002]},
    )
    entries = crowd(np.random.default_rng(3), table)
    model = write_model(studio.folder / "a.glb", colour=(1, 0, 0, 1), motion="skin")
    high, low = ({"position": [0.6, y, 0.5], "shadow": 0.6} for y in (0.9, -0.4))
    effect = {"effect": {"file": ROOT / "examples/ripple.js", "uniforms": {"u_ripple": 0}}}
    extra = [low | {"model": model}, disc_clip(studio.folder) | high | effect, rug]
    entries_traced = [
        low | {"children": [{"plane": [0.25, 0.25], "position": [0.025, 0, 0]}]},
        high | {"plane": [1, 1], "matte": in_disc(0.3)},
    ]
    picture = exported(studio.write(on_it(entries + extra), **table.keys), 0.05)
    assert_traced(picture, table.traced(entries + entries_traced))


@pytest.mark.browser
def test_what_dips_below_the_surface_is_not_darkened(exported, studio):
    def draw(entries, **keys):
        return exported(studio.write(entries, **keys))

    assert_only_the_surface_is_shaded(draw, 0.015)


@pytest.mark.browser
def test_soft_shadows_on_two_levels_and_a_lit_ball_are_as_we_draw_them(exported, studio):
    file = Gltf()
    file.ball(pbr((1, 0.2, 0.2, 1), roughness=0.4), 0.25)
    ball = {"model": file.write(studio.folder / "a.gltf"), "position": [0.7, 0.25, -0.5]}
    upper = FIGURE | {"position": [0.2, 0.9, 0.8], "radius": 0.2, "billboard": "upright"}
    fading = {"opacity": 0.6, "shadow": 0.9, "box": [0.2, 0.3, 0.2], "color": "blue"}
    entries = [
        FIGURE,
        hovering(0.3, 0.5),
        upper,
        ball | {"shadow": 0.7},
        fading | {"position": [-0.2, 0.15, 0]},
    ]
    entries += [{"plane": [0.5, 0.5], "color": "white", "position": [-0.3, 0.001, -0.3]} | LYING]
    button = hovering(-0.3, 0.008, 0.15, color="lime")
    entries += [button, button | {"plane": [0.1, 0.05], "color": "blue", "shadow": 0}]
    path = studio.write(entries, **Table(azimuth=100, softness=0.6).keys | {"anchors": None})
    with scene.load(path) as renderer:
        ours = renderer.frame(0)[..., :3].astype(int)
    wrong, is_shaded = np.abs(exported(path) - ours).max(axis=2), darkness(ours) > 0.02
    assert is_shaded.sum() > 3000 and wrong[is_shaded].mean() < 2.5
    assert np.percentile(wrong[np.isnan(darkness(ours))], 80) <= 3


@pytest.mark.slow
def test_the_map_is_laid_out_as_on_the_desktop(tmp_path):
    random, side = np.random.default_rng(2), 1024
    script = (
        importing("layOut", "templates/shadow-map.js")
        + """
        const answer = (data, poses) => layOut(data, () => 0.5, (index) => poses[index])
          .map((patch) => ({ ...patch, casts: [...patch.casts.values()] }));"""
    )

    def columns(matrix):
        return matrix.T.ravel().tolist()

    with node_function(tmp_path, script) as node:
        for _ in range(40):
            light = Table("wall", random.uniform(0, 360), random.uniform(5, 90)).light
            ground = shadow_map.Ground(None, np.eye(4), light, random.uniform(0, 0.12), 1.2, [])
            limits = {"position": (0.3, 1), "rotation": (0, 360), "scale": (0.1, 1)}
            entries = [{key: random.uniform(*limits[key], 3) for key in limits} for _ in range(3)]
            boxes, unit = np.array([*map(placed, entries)]), columns(np.eye(4))
            casters = [{"index": at, "box": unit, "shape": unit} for at in range(3)]
            data = {
                "inverse": unit,
                "slant": columns(ground.slant),
                "blur": ground.blur,
                "hair": 1.2,
                "rugs": [{"index": 3 + at, "box": unit} for at in range(random.integers(9))],
            }
            flat = {"position": (-0.3, 0.1), "rotation": (-5, 5), "scale": ((0, 0, 0), (2, 2, 0))}
            lying = [{key: random.uniform(*flat[key], 3) for key in flat} for _ in data["rugs"]]
            rugs = np.reshape([*map(placed, lying)], (-1, 4, 4))
            [theirs] = node(
                {"side": side, "grounds": [data | {"casters": casters}]},
                [*map(columns, [*boxes, *rugs])],
            )
            lows, highs, tops, sizes, lifted = shadow_map.extents(ground, boxes)
            low, high, place = lows.min(axis=0), highs.max(axis=0), (np.zeros(2), (side, side))
            tile = shadow_map.tile_for(low, high, ground.blur * tops.max(), side)
            patch, in_map = shadow_map.rectangles(tile, *place, low, high)
            on_rugs = shadow_map.rug_inputs(ground, rugs, patch)
            assert theirs["hasRugs"] == bool(on_rugs)
            for key, value in ({"u_patch": patch, "u_tile": in_map} | on_rugs).items():
                assert np.allclose(theirs["uniforms"][key], value)
            assert [each["top"] for each in theirs["lifted"]] == pytest.approx(
                lifted[:, 4].tolist()
            )
            for cast, box, size in zip(theirs["casts"], boxes, sizes, strict=True):
                to_map, rates = shadow_map.casting(ground, tile, *place, size)
                assert np.allclose(cast["u_toMap"], columns(to_map @ box))
                assert np.allclose(cast["u_cast"], [*rates, 1, 0.5])
