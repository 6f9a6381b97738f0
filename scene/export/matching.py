"""Says which of `grade.glsl` an exported object needs, and what of `match` a phone leaves out."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from scene.model.item import Item


class Grading(NamedTuple):
    """Whether an object has a grade, and whether it takes on the camera's light."""

    is_graded: bool = False
    is_lit: bool = False

    @property
    def defines(self) -> dict[str, int]:
        return {name: 1 for name, is_on in zip(("GRADED", "LIT"), self, strict=True) if is_on}

    @property
    def uniforms(self) -> dict[str, tuple[float, ...]]:
        """The uniforms at values that change nothing. The scripts set them on every tick."""
        grade = {"u_objectTint": (1, 1, 1, 1), "u_objectGain": (1,)}
        light = {"u_objectLight": tuple(np.repeat(np.linspace(0, 1, 4), 4).tolist())}
        return (grade if self.is_graded else {}) | (light if self.is_lit else {})


def match_limits(items: Iterable[Item], *, is_web: bool) -> Iterator[str]:
    """Yields one note for all that these items, on tracked anchors, ask of `match` in vain."""
    shown = [
        it for it in items if it.anchor and (it.quad or (it.solid and not it.solid.is_occluder))
    ]
    lost = ["light"] * (not is_web and any(item.is_lit for item in shown))
    lost += [part for part in ("blur", "grain") if any(part in item.matches for item in shown)]
    if lost:
        listed = " and ".join(filter(None, [", ".join(lost[:-1]), lost[-1]]))
        yield f"match: objects do not take on the camera's {listed}"
