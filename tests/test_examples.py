"""Every example is a screenshot test. UPDATE_GOLDEN=1 writes the pictures anew."""

import os

import numpy as np
import pytest
from PIL import Image

import scene
from scene.render.host import headless_host
from tests.conftest import ROOT

EXAMPLES = [ROOT / "scene.yaml", *sorted(ROOT.glob("examples/*.yaml"))]


@pytest.mark.slow
@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_example_looks_as_it_should(path, tmp_path):
    with scene.load(path, size=(256, 144)) as renderer:
        drawn = renderer.frame(1.5)
    golden = ROOT / "tests" / "golden" / f"{path.stem}.png"
    if os.environ.get("UPDATE_GOLDEN"):
        Image.fromarray(drawn).save(golden, optimize=True)
    expected = np.asarray(Image.open(golden)).astype(int)
    # Colour counts as much as it shows.
    error = np.abs(drawn - expected) * np.maximum(drawn[..., 3:], expected[..., 3:]) / 255
    Image.fromarray(drawn).save(tmp_path / "drawn.png")
    Image.fromarray(np.minimum(error[..., :3] * 8, 255).astype("u1")).save(
        tmp_path / "colour-diff.png"
    )
    Image.fromarray(np.minimum(error[..., 3] * 8, 255).astype("u1")).save(
        tmp_path / "alpha-diff.png"
    )
    # The pictures come from software OpenGL. A GPU shrinks footage by another filter.
    slack = 1 if headless_host().upload == "reduced" else 2
    assert error.mean() < 1.5 * slack and np.percentile(error, 99) < 24 * slack, f"see {tmp_path}"
