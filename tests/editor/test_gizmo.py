"""Dragging a handle keeps the grabbed point under the pointer, in any parent space."""

import numpy as np
from hypothesis import assume, given
from hypothesis import strategies as st

from scene.editor.gizmo import FREE, Drag, Placement
from scene.model.geometry.transforms import Viewpoint, compose, rotation_matrix
from scene.model.picking import Eye
from scene.model.video.alpha_layout import Rect

CAMERA = Viewpoint((0.5, 1, 3), (0, 0, 0), 50)
EYE = Eye(CAMERA.view(), CAMERA.projection(1.5), Rect(100, 40, 900, 600))
ANGLES = st.tuples(*[st.integers(-170, 170)] * 3)


def placement(turn, rotation=(0, 0, 0)):
    return Placement(
        compose((0.1, 0, 0), turn, (2, 2, 2)),
        np.array([0.1, 0.2, 0]),
        np.array(rotation, float),
        np.ones(3),
        2,
        1,
    )


def dragged(mode, handle, held, start, end, snap=False):
    drag = Drag(mode, handle, getattr(held, mode))
    drag.value(held, EYE, tuple(EYE.to_screen(start)), snap=snap)
    return drag.value(held, EYE, tuple(EYE.to_screen(end)), snap=snap)


def facing(held, direction):
    toward = EYE.position - held.centre
    return abs(direction @ toward) / np.linalg.norm(toward)


@given(ANGLES, st.sampled_from([0, 1, 2, FREE]))
def test_moving(turn, handle):
    held = placement(turn)
    axes = held.frame("position", 0)
    assume(
        facing(held, axes[:, 2]) > 0.2 if handle == FREE else facing(held, axes[:, handle]) < 0.95
    )
    step = np.array([0.13, -0.07, 0]) if handle == FREE else np.eye(3)[handle] * 0.13
    end = held.centre + held.parent[:3, :3] @ step
    assert np.allclose(
        dragged("position", handle, held, held.centre, end), held.position + step, atol=2e-4
    )
    assert np.allclose(
        dragged("position", handle, held, held.centre, end, True), (held.position + step).round(1)
    )


@given(ANGLES, ANGLES, st.integers(0, 2))
def test_a_ring_turns_its_own_angle_the_way_that_it_is_dragged(turn, rotation, axis):
    held = placement(turn, rotation)
    frame = held.frame("rotation", axis)
    assume(facing(held, frame[:, axis]) > 0.5)
    spoke = 0.2 * frame[:, axis - 2]
    change = rotation_matrix(np.add(rotation, 20 * np.eye(3)[axis])) @ rotation_matrix(rotation).T
    moved = rotation_matrix(turn) @ change @ rotation_matrix(turn).T @ spoke
    turned = dragged("rotation", axis, held, held.centre + spoke, held.centre + moved) - rotation
    assert 8 < turned[axis] < 42 and np.count_nonzero(turned) == 1


def test_scaling_along_an_axis():
    held = placement((0, 0, 0))
    scale = dragged(
        "scale",
        0,
        held,
        held.centre + np.array([0.2, 0, 0]),
        held.centre + np.array([0.4, 0, 0]),
        True,
    )
    assert np.allclose(scale, (2, 1, 1))
