"""Sets up the page's light meter, with a coarse grid of each print's colours. `--as web` goes by the same."""

import base64
import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from PIL import Image

from scene.model.item import Item
from scene.model.project import Project
from scene.model.targets import Artwork

from .tracking import followed_anchors

METER = "web/templates/light/worker.js"
# The longer side of the pictures that the meter is given.
METERED_SIDE = 192
# A print has about this many cells, of nine bytes each.
_CELLS = 120
_MARGIN = 0.04
# A cell's tones are taken from this many samples each way, which is about what a camera resolves.
_DETAIL = 24


def light_setup(project: Project, items: Iterable[Item]) -> dict[str, Any] | None:
    """Returns the `LightSetup` of light/meter.js for these items, or None if none of them is lit."""
    followed, anchors = followed_anchors(project), project.scene.anchors
    lit = {item.anchor for item in items if item.visual and item.is_lit and not item.helper}
    if not (names := [name for name in followed.names if name in lit]):
        return None
    prints = {name: each for name, each in followed.prints.items() if name in lit}
    return {
        "prints": {name: swatches_of(each) for name, each in prints.items()},
        "exposed": [n for n in names if n not in prints or not anchors[n].hide_when_lost],
    }


def swatches_of(artwork: Artwork) -> dict[str, Any]:
    """Returns the `SwatchData` of light/swatches.js."""
    height, width = artwork.grey.shape
    columns = min(max(round(math.sqrt(_CELLS * width / height)), 3), _CELLS // 3)
    rows = _CELLS // columns
    box = _MARGIN * width, _MARGIN * height, (1 - _MARGIN) * width, (1 - _MARGIN) * height
    size = columns * _DETAIL, rows * _DETAIL
    fine = np.asarray(Image.fromarray(artwork.rgb).resize(size, Image.Resampling.BOX, box), float)
    cells = fine.reshape(rows, _DETAIL, columns, _DETAIL, 3).transpose(1, 3, 0, 2, 4)
    mean = cells.mean(axis=(0, 1))
    variance, third = (((cells - mean) ** power).mean(axis=(0, 1)) for power in (2, 3))
    # These two tones have the cell's first three moments, so a cubic curve does the same to both.
    skew = third / (2 * variance + 1e-6)
    reach = np.sqrt(variance + skew**2)
    tones = np.stack([mean + skew - reach, mean, mean + skew + reach], axis=-1)
    values = tones.round().clip(0, 255).astype(np.uint8)
    text = base64.b64encode(values.tobytes()).decode()
    return {"size": artwork.size, "margin": _MARGIN, "columns": columns, "cells": text}
