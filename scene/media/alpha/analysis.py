"""The result of analysing a clip's transparency, and its form as bytes in the cache."""

import json
from dataclasses import asdict
from typing import Any, NamedTuple

from scene.model.video.alpha_layout import BlackKey, ChromaKey, Layout, LayoutNotice, Rect


class AlphaAnalysis(NamedTuple):
    """What an `Asset` needs beyond its clip and its slots, which are read from the files again."""

    layout: Layout
    evidence: tuple[str, ...]
    suggest: str | None
    notice: LayoutNotice | None
    matrix: str | None
    matte: int | None  # an index into the clip's possible separate mattes
    has_slots: bool

    def to_bytes(self) -> bytes:
        return json.dumps(
            [asdict(self.layout), *self[1:]], default=lambda number: number.item()
        ).encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> "AlphaAnalysis":
        layout, evidence, suggest, notice, matrix, matte, has_slots = json.loads(data)
        notice = notice and LayoutNotice(notice[0], tuple(notice[1]))
        return cls(_layout(layout), tuple(evidence), suggest, notice, matrix, matte, has_slots)


def _layout(values: dict[str, Any]) -> Layout:
    if key := values["key"]:
        values["key"] = (
            ChromaKey(**key | {"colour": tuple(key["colour"])})
            if "colour" in key
            else BlackKey(**key)
        )
    for name in ("colour", "matte"):
        values[name] = values[name] and Rect(*values[name])
    values["matte_levels"] = values["matte_levels"] and tuple(values["matte_levels"])
    return Layout(**values)
