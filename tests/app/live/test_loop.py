import sys
from unittest.mock import Mock

import pytest

from scene.app.live.loop import Loop

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the loop takes over the console")


@pytest.mark.parametrize(("before", "during"), [(5e-3, 1e-3), (2e-4, 2e-4)])
def test_it_quickens_turns_at_the_gil_but_never_slows_them(before, during):
    usual, loop, seen = sys.getswitchinterval(), Loop(), []

    def tick(_is_first):
        seen.append(sys.getswitchinterval())
        loop.stop()

    sys.setswitchinterval(before)
    try:
        loop.run(tick, Mock(), Mock(), None)
    finally:
        sys.setswitchinterval(usual)
    assert seen == [pytest.approx(during, abs=2e-6)]
