"""Real clips, against their manifest and a composite made with FFmpeg's own conversion."""

import json

import av
import cv2
import numpy as np
import pytest

from tests.support.media import over

pytestmark = pytest.mark.slow

BEHIND = (0x20, 0x40, 0x80)


def entries(corpus):
    return json.loads((corpus / "clips" / "manifest.json").read_text())


def test_every_clip_gets_its_layout(corpus, probe):
    for entry in entries(corpus):
        found = probe(corpus / "clips" / entry["name"])
        assert (found["suggest"] or found["alpha"], found["frames"]) == (
            entry["alpha"],
            entry["frames"],
        )
        assert entry["premultiplied"] in (None, found["premultiplied"]), entry["name"]


def test_packed_clips_match_an_independent_composite(corpus, studio, every_upload):
    for entry in (entry for entry in entries(corpus) if "alpha_rect" in entry):
        path = corpus / "clips" / entry["name"]
        number = entry["frames"] // 2
        with av.open(str(path)) as container:
            frame = next(f for n, f in enumerate(container.decode(video=0)) if n == number)
        rgb = frame.to_ndarray(format="rgb24").astype(np.float32)
        colour, matte = (
            rgb[y : y + h, x : x + w] for x, y, w, h in (entry["colour_rect"], entry["alpha_rect"])
        )
        matte = cv2.resize(matte[..., 1], entry["content_size"])
        expected = (
            colour + over(0, matte, BEHIND)
            if entry["premultiplied"]
            else over(colour, matte, BEHIND)
        )
        drawn = studio.fill(path, (number + 0.5) / entry["fps"], size=entry["content_size"])
        error = np.abs(drawn[..., :3] - np.minimum(expected, 255)).mean()
        print(f"{entry['name']}: {error:.2f}")
        assert error < 4, entry["name"]
