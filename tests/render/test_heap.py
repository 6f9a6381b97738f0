"""Panda3D and glibc do not share a heap."""

import subprocess
import sys

import pytest

from tests.conftest import ROOT

# This prints how many of Panda3D's allocations lie in the heap that `sbrk` grows.
COUNT = """
from panda3d import core
import numpy as np
kept = [np.frombuffer(core.PTA_uchar.empty_array(60_000), np.uint8) for _ in range(100)]
heaps = [row.split()[0].split("-") for row in open("/proc/self/maps") if "[heap]" in row]
print(sum(int(low, 16) <= each.ctypes.data < int(high, 16) for each in kept for low, high in heaps))
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only here does Panda3D call sbrk")
def test_panda3d_allocates_elsewhere_once_the_renderer_is_imported():
    def count(first):
        return int(subprocess.check_output([sys.executable, "-c", first + COUNT], cwd=ROOT))

    assert count("import scene.render") == 0 and count("") > 50
