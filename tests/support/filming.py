"""Films flat prints with a pinhole camera of its own, so that the truth is known exactly."""

import json

import cv2
import numpy as np

from .media import write_clip, write_picture

SIZE = (480, 360)
FOV = 52


def artwork(seed, size=(320, 240)):
    rng = np.random.default_rng(seed)
    picture = np.full((size[1], size[0], 3), 215, np.uint8)
    for _ in range(110):
        points = rng.uniform(0, size) + rng.normal(0, rng.uniform(5, 22), (rng.integers(3, 6), 2))
        cv2.fillPoly(
            picture, [points.astype(np.int32)], rng.integers(0, 255, 3).tolist(), cv2.LINE_AA
        )
    return picture


def marker_print(dictionary, number):
    """Returns a marker with a white margin of an eighth of its width on each side."""
    cells = cv2.aruco.generateImageMarker(
        cv2.aruco.getPredefinedDictionary(dictionary), number, 256
    )
    return cv2.cvtColor(np.pad(cells, 32, constant_values=255), cv2.COLOR_GRAY2RGB)


def pose(position, turn):
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = cv2.Rodrigues(np.radians(turn, dtype=float))[0], position
    return matrix


def waving(step, distance=0.42, x=0.0):
    phase = step / 6
    turn = (-30 + 10 * np.sin(phase), 22 * np.cos(phase), 8 * np.sin(phase))
    return pose((x + 0.02 * np.sin(phase), 0.015 * np.cos(phase), -distance), turn)


def project(points, placement, fov=FOV, size=SIZE):
    focal = size[1] / 2 / np.tan(np.radians(fov) / 2)
    seen = np.asarray(points, float) @ placement[:3, :3].T + placement[:3, 3]
    return np.array(size) / 2 + focal * seen[:, :2] / -seen[:, 2:] * (1, -1)


def corners(placement, width, height, **lens):
    points = np.array([[-1, 1, 0], [1, 1, 0], [1, -1, 0], [-1, -1, 0]]) * (width / 2, height / 2, 0)
    return project(points, placement, **lens)


def error(line, truth, name="card"):
    """Returns the RMS error in pixels of the corners in one line of `track`."""
    return np.sqrt(((np.array(line["anchors"][name]["corners"]) - truth) ** 2).sum(axis=1).mean())


def film(prints, seed=0, size=SIZE, fov=FOV):
    """Returns a frame of `prints`, each (picture, width in metres, pose), supersampled threefold."""
    large = size[0] * 3, size[1] * 3
    frame = cv2.resize(np.random.default_rng(99).uniform(70, 150, (9, 12, 3)).astype("u1"), large)
    for picture, width, placement in prints:
        rows, columns = picture.shape[:2]
        source = np.float32([[0, 0], [columns, 0], [columns, rows], [0, rows]]) - 0.5
        target = corners(placement, width, width * rows / columns, size=size, fov=fov) * 3 - 0.5
        matrix = cv2.getPerspectiveTransform(source, np.float32(target))
        cv2.warpPerspective(picture, matrix, large, frame, borderMode=cv2.BORDER_TRANSPARENT)
    noise = np.random.default_rng(seed).normal(0, 1.5, (size[1], size[0], 1))
    return np.clip(
        cv2.resize(frame, size, interpolation=cv2.INTER_AREA) * 0.85 + 10 + noise, 0, 255
    )


def card_scene(folder, frames, objects=(), anchor=None, fps=10, **keys):
    """Writes a scene whose anchor `card` is artwork 1, 0.2 m wide, in footage of these frames."""
    scene = {
        "background": str(write_clip(folder / "take.mp4", frames, fps)),
        "anchors": {
            "card": {
                "image": str(write_picture(folder / "card.png", artwork(1))),
                "width": 0.2,
                **(anchor or {}),
            }
        },
        "objects": list(objects),
        **keys,
    }
    (folder / "ar.yaml").write_text(json.dumps(scene, default=str, indent=1))
    return folder / "ar.yaml"


def business_card(seed, shared=1):
    """Draws six lines of lettering, of which the first `shared` are the same on every card."""
    picture = np.full((420, 600, 3), 250, np.uint8)
    letters = list("ABCDEFGHKLMNPRSTUWabdeghkmnprstuy0123456789   ")
    for line in range(6):
        text = "".join(np.random.default_rng([line, seed * (line >= shared)]).choice(letters, 19))
        cv2.putText(picture, text, (25, 60 + 64 * line), 0, 1.5, (20, 20, 20), 4, cv2.LINE_AA)
    return picture
