"""The command line sets the threading of its own process, and the library leaves its host's alone."""

import json
import os
import subprocess
import sys

import pytest

from tests.conftest import ROOT

pytestmark = pytest.mark.skipif(
    sys.platform == "darwin", reason="OpenCV there reports only the cores"
)

SETTINGS = (
    "[sys.getswitchinterval(), cv2.getNumThreads(), os.environ.get('OPENBLAS_NUM_THREADS', '')]"
)


def settings_after(code):
    environment = {k: v for k, v in os.environ.items() if k != "OPENBLAS_NUM_THREADS"}
    script = f"import json, os, sys\n{code}\nimport cv2\nprint(json.dumps({SETTINGS}))"
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, env=environment)
    return json.loads(printed.splitlines()[-1])


@pytest.mark.slow
def test_drawing_a_tracked_scene_leaves_the_hosts_settings(studio):
    path = studio.write(
        [{"video": ROOT / "assets/flame.mp4", "anchor": "card"}],
        background=ROOT / "assets/card.jpg",
        anchors={"card": {"image": ROOT / "assets/card.jpg", "width": 0.1}},
    )
    code = f"""
import cv2, scene
cv2.setNumThreads(3), sys.setswitchinterval(0.003)
with scene.load({str(path)!r}) as renderer:
    renderer.frame(0)
import scene.tracking.people.network, scene.tracking.world.live, scene.media.alpha.reduce
"""
    assert settings_after(code) == [pytest.approx(0.003, abs=2e-6), 3, ""]


def test_the_command_line_applies_the_policy_without_importing_opencv():
    code = """
import contextlib, scene.cli
sys.argv[1:] = ["--version"]
with contextlib.suppress(SystemExit):
    scene.cli.main()
assert "cv2" not in sys.modules
"""
    assert settings_after(code) == [pytest.approx(1e-3, abs=2e-6), 1, "1"]
