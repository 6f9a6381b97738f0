import pytest

from tests.support.media import disc, gradient, packed, write_clip


@pytest.fixture
def user(studio):
    """Makes an object that is drawn by the effect in `source`."""
    clip = write_clip(studio.folder / "a.mp4", [packed(gradient(), disc(), "right")])

    def make(source, name="effect.js", **keys):
        (studio.folder / name).write_bytes(source.encode())
        return {"video": clip, "height": 1, "alpha": "right", "effect": {"file": name, **keys}}

    return make
