"""What the trackers keep in the cache is made again once any of our source has changed."""

from collections import Counter

import pytest

from scene.system.cache import store
from tests.support.filming import artwork, card_scene, film, waving
from tests.system.test_results import edit, source  # noqa: F401


def entries():
    return Counter(path.name.rpartition("-")[0] for path in store.folder().iterdir())


@pytest.mark.slow
def test_a_change_outside_tracking_changes_the_trackers_keys(track, tmp_path, source):  # noqa: F811
    frames = [film([(artwork(1), 0.2, waving(step))], step) for step in range(3)]
    path = card_scene(tmp_path, frames, anchor={"hide_when_lost": False})
    track(path)
    first = entries()
    track(path)
    assert entries() == first
    edit(source, "FOV = 46")
    track(path)
    for kind in ("target", "prints", "world"):
        assert entries()[kind] == 2 * first[kind] > 0
