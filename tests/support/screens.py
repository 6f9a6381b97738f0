"""Subjects with known colour and alpha in front of a coloured screen, and the error of a key."""

import cv2
import numpy as np

from tests.support.media import write_clip

SCREENS = {"green": (30, 190, 60), "blue": (25, 70, 200), "pure green": (0, 255, 0)}
SUBJECTS = {
    "skin": (224, 168, 130),
    "dark skin": (120, 78, 56),
    "blond": (226, 192, 110),
    "red": (215, 35, 35),
    "yellow": (245, 215, 30),
    "blue": (40, 70, 215),
    "cyan": (50, 190, 235),
    "green": (50, 170, 70),
    "white": (235, 235, 235),
    "black": (25, 25, 28),
}
EDGES = ("sharp", "soft", "moving", "hair")
CELL = 96
_FINE = 4


def subjects_for(screen):
    """Returns the names of the subjects that a key can tell from this screen."""
    alike = ("green",) if "green" in screen else ("blue", "cyan")
    return [name for name in SUBJECTS if name not in alike]


def _matte(edge, random):
    side = CELL * _FINE
    fine = np.zeros((side, side), np.uint8)
    centre = side // 2 + random.integers(-6, 7, 2)
    cv2.circle(fine, centre.tolist(), side // 4, 255, -1)
    for angle in random.uniform(0, 2 * np.pi, 40 * (edge == "hair")):
        bend = angle + random.normal(0, 0.25)
        root = centre + side / 4.2 * np.array([np.cos(angle), np.sin(angle)])
        tip = root + side * random.uniform(0.08, 0.2) * np.array([np.cos(bend), np.sin(bend)])
        ends = (each.astype(int).tolist() for each in (root, tip))
        cv2.line(fine, *ends, 255, int(random.integers(2, 7)))
    alpha = cv2.resize(fine / 255, (CELL, CELL), interpolation=cv2.INTER_AREA)
    if edge == "moving":
        return cv2.blur(alpha, (17, 1))
    return cv2.GaussianBlur(alpha, (0, 0), 2.2 if edge == "soft" else 0.5)


def filmed(path, screen, *, is_linear=False, seed=0):
    """Writes H.264 4:2:0 with a column for each subject and a row for each edge.

    Returns the true colour and alpha. With `is_linear`, light mixes as it does in a lens.
    """
    random, names = np.random.default_rng(seed), subjects_for(screen)
    alpha = np.block([[_matte(edge, random) for _ in names] for edge in EDGES])[..., None]
    flat = np.repeat([SUBJECTS[name] for name in names], CELL, axis=0) / 255
    shading = cv2.GaussianBlur(random.normal(0, 1, alpha.shape[:2]), (0, 0), 5)
    colour = np.clip(flat * (0.95 + 0.05 * shading / shading.std())[..., None], 0, 1)
    ground = np.divide(SCREENS[screen], 255) * np.linspace(0.94, 1, len(alpha))[:, None, None]
    gamma = 2.2 if is_linear else 1
    mixed = (colour**gamma * alpha + ground**gamma * (1 - alpha)) ** (1 / gamma)
    frames = [np.clip(255 * mixed + random.normal(0, 1.5, mixed.shape), 0, 255) for _ in range(2)]
    write_clip(path, frames, options={"crf": "18"})
    return colour, alpha[..., 0]


def errors(keyed, colour, alpha):
    """Returns three errors of a premultiplied picture, in levels, for each edge and subject.

    They are the edge's chroma weighted by its alpha, the edge's alpha, and the inside's colour.
    """
    is_inside = cv2.erode((alpha > 0.99).view(np.uint8), np.ones((7, 7))) > 0
    is_edge = (cv2.dilate((alpha > 0.01).view(np.uint8), np.ones((3, 3))) > 0) & ~is_inside
    off = keyed[..., :3] - colour * keyed[..., 3:]
    tint = np.linalg.norm(off - off.mean(axis=2, keepdims=True), axis=2)
    whole = np.abs(keyed - np.dstack([colour, alpha])).max(axis=2)

    def by_cell(values):
        return values.reshape(len(EDGES), CELL, -1, CELL).sum(axis=(1, 3))

    return (
        255 * by_cell(tint * is_edge) / by_cell(keyed[..., 3] * is_edge),
        255 * by_cell(np.abs(keyed[..., 3] - alpha) * is_edge) / by_cell(is_edge),
        255 * by_cell(whole * is_inside) / by_cell(is_inside),
    )
