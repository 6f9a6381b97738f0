"""Dragging a handle keeps the grabbed point under the pointer, in any parent space."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from scene.editor.picture.gizmo import FREE, Drag, Placement
from scene.editor.picture.snapping import snap_offset
from scene.model.geometry.transforms import (
    Viewpoint,
    angles_of,
    compose,
    rotation_matrix,
    rotations_by,
)
from scene.model.picking import ScreenCamera
from scene.model.video.alpha_layout import Rect

CAMERA = Viewpoint((0.5, 1, 3), (0, 0, 0), 50)
EYE = ScreenCamera(CAMERA.view(), CAMERA.projection(1.5), Rect(100, 40, 900, 600))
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
    axes = held.frame("position")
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


@given(ANGLES, ANGLES, st.integers(0, 2), st.booleans())
def test_a_ring_turns_about_its_own_axis_the_way_that_it_is_dragged(turn, rotation, axis, is_own):
    held = placement(turn, rotation)._replace(anchor=None if is_own else compose((0, 0, 0), turn))
    frame = rotation_matrix(turn) @ (rotation_matrix(rotation) if is_own else np.eye(3))
    assume(facing(held, frame[:, axis]) > 0.5)
    spoke, about = 0.2 * frame[:, axis - 2], frame[:, axis]
    angles = dragged(
        "rotation",
        axis,
        held,
        held.centre + spoke,
        held.centre + rotations_by(0.35 * about) @ spoke,
    )
    change = (
        rotation_matrix(turn)
        @ rotation_matrix(angles)
        @ rotation_matrix(rotation).T
        @ rotation_matrix(turn).T
    )
    assert change @ about == pytest.approx(about, abs=0.005)
    assert 0.13 < np.cross(spoke, change @ spoke) @ about / 0.04 < 0.7


def test_what_was_stood_up_turns_on_its_print():
    held = placement((0, 0, 0), (90, 0, 0))._replace(anchor=np.eye(4))
    x, y = np.eye(3)[:2] * 0.2
    angles = dragged("rotation", 2, held, held.centre + x, held.centre + y, snap=True)
    assert np.allclose(rotation_matrix(angles), [[0, 0, 1], [1, 0, 0], [0, 1, 0]])


@given(ANGLES, ANGLES)
def test_angles_come_back_from_their_rotation(angles, near):
    assert np.allclose(
        rotation_matrix(angles_of(rotation_matrix(angles), near)), rotation_matrix(angles)
    )
    assert np.allclose(angles_of(rotation_matrix(angles), angles), angles)


def test_edges_and_middles_are_drawn_to_the_prints():
    corners = np.array([[-0.01, -0.005, 0], [0.01, 0.005, 0]])
    shift, lines = snap_offset(corners, np.array([0.0345, 0.0004, 0]), (0.09, 0.054), 0.0002)
    assert shift == pytest.approx((0.0005, -0.0004, 0)) and len(lines) == 2
    assert not snap_offset(corners, np.array([0.02, 0.01, 0]), (0.09, 0.054), 0.0002)[0].any()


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
