"""Converts the tracked prints of a whole footage to and from the bytes that the cache keeps."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from scene.model.geometry.lens import Lens
from scene.model.targets import Located, PlanarTarget, Tracked, outline_of


def to_bytes(frames: Sequence[Tracked], names: Sequence[str]) -> bytes:
    found = [
        ((number, names.index(name), len(each.inliers)), each)
        for number, frame in enumerate(frames)
        for name, each in frame.anchors.items()
    ]
    inliers = [np.zeros((0, 2), np.float32), *(each.inliers for _, each in found)]
    np.savez(
        file := io.BytesIO(),
        focal=frames[0].lens.focal,
        spent=[frame.milliseconds for frame in frames],
        rows=np.array([row for row, _ in found], int).reshape(-1, 3),
        poses=np.array([each.pose for _, each in found]),
        inliers=np.concatenate(inliers),
    )
    return file.getvalue()


def from_bytes(data: bytes, targets: Mapping[str, PlanarTarget], lens: Lens) -> list[Tracked]:
    stored, names = np.load(io.BytesIO(data)), list(targets)
    rows, spent = stored["rows"], stored["spent"].tolist()
    outlines = [outline_of(target.size) for target in targets.values()]
    anchors: list[dict[str, Located]] = [{} for _ in spent]
    inliers = np.split(stored["inliers"], np.cumsum(rows[:, 2]))
    for (frame, name, _), pose, own in zip(rows.tolist(), stored["poses"], inliers, strict=False):
        anchors[frame][names[name]] = Located(pose, outlines[name], own)
    lens = replace(lens, focal=tuple(stored["focal"].tolist()))
    return [Tracked(lens, *each) for each in zip(anchors, spent, strict=True)]
