"""Repeats and ready-made motions."""

import numpy as np
import pytest

from scene.app.load.loader import load_project
from scene.model.timing.timeline import Timeline

RISE = [{"time": 0, "position": [0, 0, 0]}, {"time": 2, "position": [0, 1, 0]}]


def worlds(studio, times, **keys):
    timeline = Timeline(load_project(studio.write([{"plane": [1, 0.5], **keys}])))
    return np.array([timeline.at(timeline.director.at(time, [])).worlds[0] for time in times])


@pytest.mark.parametrize(
    ("repeat", "heights"),
    [("once", [0.25, 1, 1, 1]), ("loop", [0.25, 0, 0.25, 0.5]), ("PingPong", [0.25, 1, 0.75, 0.5])],
)
def test_keyframes_repeat(studio, repeat, heights):
    found = worlds(studio, [0.5, 2, 2.5, 5], keyframes=RISE, repeat=repeat)
    assert found[:, 1, 3] == pytest.approx(heights)


def test_a_stood_up_object_spins_about_its_own_upright_and_keeps_its_shape(studio):
    quarter = worlds(studio, [1], rotation=[90, 0, 0], scale=[2, 1, 1], motion="spin")[0]
    assert quarter[:3, :3] == pytest.approx(np.array([[0, 0, 1], [2, 0, 0], [0, 1, 0]]))


def test_a_float_adds_to_keyframes(studio):
    motion = {"float": {"amount": 0.1, "period": 4}}
    assert worlds(studio, [1, 3], keyframes=RISE, motion=motion)[:, 1, 3] == pytest.approx(
        [0.6, 0.9]
    )


def test_a_pop_in_starts_as_it_appears_overshoots_and_settles(studio):
    sizes = worlds(studio, 1 + np.linspace(0, 1, 41), start=1, motion=["Pop_In"])[:, 0, 0]
    assert (
        sizes[0] == 0 and sizes.max() == pytest.approx(1.1, abs=0.005) and (sizes[20:] == 1).all()
    )


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("box: [1, 1, 1]\n  loop: true", "repeat: loop"),
        ("box: [1, 1, 1]\n  width: 2", "`box` gives its size"),
        ("plane: [1, 1]\n  animation: walk", "it is for model"),
        ("plane: [1, 1]\n  repeat: loop", "no keyframes"),
        ("plane: [1, 1]\n  motion: flot", "did you mean float"),
    ],
)
def test_a_key_with_no_effect_names_the_right_one(cli, tmp_path, entry, words):
    (tmp_path / "s.yaml").write_text(f"objects:\n- {entry}\n")
    result = cli("check", "s.yaml")
    assert result.status == 2 and result.err.startswith("s.yaml:3:") and words in result.err


def test_merged_defaults_may_be_for_other_kinds(cli, tmp_path):
    text = "objects:\n- &usual {plane: [1, 1], color: red}\n- {<<: &b {opacity: 0.5, loop: true}}\n"
    (tmp_path / "s.yaml").write_text(text + "- {<<: *b, box: [1, 1, 1]}\n")
    assert cli("check", "s.yaml").err.count("no effect") == 1
