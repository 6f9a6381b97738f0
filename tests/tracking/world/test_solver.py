"""The solver's own mathematics, on points and cameras that are made up."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scene.model.geometry.transforms import rotations_by
from scene.tracking.world.solve.adjust import Unknowns, adjust
from scene.tracking.world.solve.bundle import Bundle, Points, Projection, errors_of
from scene.tracking.world.solve.camera import (
    Intrinsics,
    Observations,
    Pose,
    degrees_between,
    rotation_vector,
)
from scene.tracking.world.solve.poses import fit_poses
from scene.tracking.world.solve.restarts import solve_as_pan, try_restarts, with_best_restart

OPTICS = Intrinsics(500, -0.05)
SEEDS = st.integers(0, 10_000)


def made_up(seed, travel=0.6, count=150, cameras=6, noise=0.1):
    random = np.random.default_rng(seed)
    places = random.uniform((-1.2, -0.8, 2), (1.2, 0.8, 4), (count, 3))
    way, turn = random.normal(0, 1, 3) * (1, 1, 0.3), random.normal(0, 0.08, 3)
    poses = [
        Pose(rotations_by(share * turn), share * travel * way / np.linalg.norm(way))
        for share in np.linspace(0, 1, cameras)
    ]
    seen = []
    for rotation, centre in poses:
        local = (places - centre) @ rotation.T
        flat = local[:, :2] / local[:, 2:]
        pixels = 500 * flat * (1 - 0.05 * (flat**2).sum(axis=1, keepdims=True))
        seen.append(Observations(np.arange(count), pixels + random.normal(0, noise, pixels.shape)))
    distances = np.linalg.norm(places, axis=1)
    points = Points(places * 0, places / distances[:, None], 1 / distances, np.zeros(count))
    return Bundle.of(OPTICS, poses, points, seen)


@given(st.tuples(*[st.floats(-1.7, 1.7)] * 3))
def test_a_turn_comes_back_from_its_rotation(turn):
    assert rotation_vector(rotations_by(np.array(turn))) == pytest.approx(turn, abs=1e-6)


@settings(max_examples=10)
@given(SEEDS)
def test_the_slopes_are_those_of_the_errors(seed):
    bundle, small = made_up(seed, count=12), 1e-6
    projection = Projection(bundle)
    jacobians, intrinsics = projection.jacobians(), projection.intrinsics_jacobian()

    def measured(**changes):
        return (Projection(replace(bundle, **changes)).errors - projection.errors) / small

    for axis, step in enumerate(np.eye(3) * small):
        rotated = measured(rotations=rotations_by(step) @ bundle.rotations)
        assert np.allclose(rotated, jacobians.camera[:, axis], atol=0.01)
        assert np.allclose(
            measured(centres=bundle.centres + step), jacobians.camera[:, 3 + axis], atol=0.01
        )
    nearer = bundle.points._replace(inv_depth=bundle.points.inv_depth + small)
    assert np.allclose(measured(points=nearer), jacobians.inv_depth, atol=0.01)
    assert np.allclose(
        measured(intrinsics=OPTICS._replace(k1=OPTICS.k1 + small)), intrinsics[:, 1], atol=0.01
    )


@settings(max_examples=10)
@given(SEEDS)
def test_a_pose_is_found_though_a_third_of_the_points_walk_off_together(seed):
    truth = made_up(seed, cameras=2, travel=0.1)
    pixels = truth.observations.pixels.copy()
    pixels[-50:, 0] += 25
    start = replace(
        truth,
        observations=truth.observations._replace(pixels=pixels),
        rotations=rotations_by(np.array([0.004, 0, 0])) @ truth.rotations,
        centres=truth.centres + 0.01,
    )
    fitted, errors = fit_poses(start, 0.3, panning=False)
    assert np.abs(fitted.centres - truth.centres).max() < 0.003
    assert errors[:-50].max() < 1 < errors[-50:].min()


@pytest.mark.parametrize("seed", range(3))
def test_adjustment_finds_the_cameras_and_the_lens(seed):
    truth = made_up(seed, count=900, noise=0.02)
    start = (
        replace(truth, intrinsics=Intrinsics(530), centres=truth.centres * 0.9)
        .reseeded(0.3)
        .triangulated()
    )
    unknowns = Unknowns(prior_weights=(0.01, 0.01, 0, 0))
    solved = adjust(adjust(start, unknowns, 10, 30, 1e-6), unknowns, 0.3, 20, 1e-6)
    assert solved.intrinsics.focal == pytest.approx(500, rel=0.02)
    assert solved.intrinsics.k1 == pytest.approx(-0.05, abs=0.005)
    assert degrees_between(solved.rotations[-1], truth.rotations[-1]) < 0.1


@pytest.mark.parametrize("seed", range(4))
def test_a_solve_with_its_depths_inside_out_is_refuted_and_mended(seed):
    truth = made_up(seed, travel=0.3)
    pan = solve_as_pan(truth, 5, Unknowns())
    # Moving the other way, and turning twice as far to make up for it.
    twice = pan.rotations @ truth.rotations.swapaxes(1, 2) @ pan.rotations
    wrong = replace(truth, rotations=twice, centres=-truth.centres).reseeded(0.3).triangulated()
    wrong = adjust(wrong, Unknowns(), 1, 20)
    assert (
        np.median(errors_of(wrong)) < 1
        and degrees_between(wrong.rotations[-1], truth.rotations[-1]) > 5
    )
    restart = try_restarts(wrong, 0.3, Unknowns())
    assert (
        restart.gain > 1.5
        and restart.degrees > 5
        and try_restarts(truth, 0.3, Unknowns()).better is None
    )
    right = adjust(with_best_restart(wrong, restart, 1), Unknowns(), 1, 20)
    assert degrees_between(right.rotations[-1], truth.rotations[-1]) < 0.2


@pytest.mark.parametrize(("travel", "is_panning"), [(0, True), (0.05, False)])
def test_a_pan_is_told_from_a_short_step(travel, is_panning):
    assert try_restarts(made_up(1, travel), 0.3, Unknowns()).is_panning == is_panning
