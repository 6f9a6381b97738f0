"""Drawn people that Google's models take for real ones, and whose points are known."""

import cv2
import numpy as np

SKIN, WALL = (214, 160, 130), (150, 170, 185)
_FINE = 3


def room(size=(640, 480)):
    rng = np.random.default_rng(1)
    patches = cv2.resize(rng.normal(0, 9, (6, 8, 3)), size, interpolation=cv2.INTER_CUBIC)
    return np.clip(patches + WALL, 0, 255).astype(np.uint8)


class _Sheet:
    """Draws in metres, Y up, at `scale` pixels each, leaning clockwise by `angle` degrees."""

    def __init__(self, picture, middle, scale, angle, flip=1):
        self.picture = picture
        self.rgba = np.zeros((picture.shape[0] * _FINE, picture.shape[1] * _FINE, 4), np.uint8)
        self.middle, self.scale, self.angle, self.flip = np.array(middle, float), scale, angle, flip

    def at(self, x, y):
        cos, sin = np.cos(np.radians(self.angle)), np.sin(np.radians(self.angle))
        x *= self.flip
        return self.middle + self.scale * np.array([x * cos + y * sin, x * sin - y * cos])

    def _fine(self, x, y):
        return np.rint(self.at(x, y) * _FINE - 0.5).astype(int).tolist()

    def oval(self, x, y, across, down, colour):
        axes = round(across * self.scale * _FINE), round(down * self.scale * _FINE)
        cv2.ellipse(self.rgba, self._fine(x, y), axes, self.angle, 0, 360, (*colour, 255), -1)

    def bar(self, start, end, width, colour):
        thickness = max(round(width * self.scale * _FINE), 1)
        cv2.line(self.rgba, self._fine(*start), self._fine(*end), (*colour, 255), thickness)

    def done(self):
        """Returns the picture and the mask."""
        small = cv2.resize(self.rgba, self.picture.shape[1::-1], interpolation=cv2.INTER_AREA)
        small = cv2.GaussianBlur(small, (0, 0), self.scale / 900).astype(float)
        mixed = small[..., :3] + self.picture * (1 - small[..., 3:] / 255)
        return np.clip(mixed, 0, 255).astype(np.uint8), small[..., 3] > 127


def _shade(colour, share):
    return tuple(round(min(part * share, 255)) for part in colour)


def person(picture, middle, scale=900, angle=0, mouth=0.0):
    """Draws a head and shoulders, and returns the picture, its mask and its points."""
    sheet, hair, shirt = _Sheet(picture, middle, scale, angle), (50, 35, 25), (120, 30, 50)
    sheet.bar((0, -0.05), (0, -0.17), 0.1, _shade(SKIN, 0.75))
    for step in np.linspace(1, 0.3, 12):
        sheet.oval(0, -0.33, 0.22 * step, 0.18 * step, _shade(shirt, 1.5 - 0.6 * step))
        sheet.bar((0, -0.36), (0, -0.9), 0.45 * step, _shade(shirt, 1.5 - 0.6 * step))
    sheet.oval(0, 0.045, 0.088, 0.095, hair)
    for side in (-1, 1):
        sheet.oval(0.079 * side, 0.008, 0.011, 0.028, _shade(SKIN, 0.8))
    for step in np.linspace(1, 0.3, 14):
        sheet.oval(
            0,
            -mouth / 3,
            0.075 * step,
            (0.098 + mouth / 3) * step,
            _shade(SKIN, 1.12 - 0.3 * step**3),
        )
    for side in (-1, 1):
        sheet.oval(0.032 * side, 0.028, 0.02, 0.012, _shade(SKIN, 0.8))
        sheet.oval(0.032 * side, 0.0265, 0.0145, 0.0062, hair)
        sheet.oval(0.032 * side, 0.0255, 0.013, 0.005, (230, 225, 220))
        sheet.oval(0.032 * side, 0.026, 0.0056, 0.0056, hair)
        sheet.bar((0.016 * side, 0.045), (0.04 * side, 0.049), 0.006, hair)
        sheet.bar((0.04 * side, 0.049), (0.053 * side, 0.043), 0.005, hair)
        sheet.bar((0.009 * side, 0.022), (0.015 * side, -0.015), 0.005, _shade(SKIN, 0.9))
    sheet.oval(0, -0.017, 0.018, 0.008, _shade(SKIN, 0.78))
    sheet.oval(0, -0.01, 0.01, 0.009, _shade(SKIN, 1.1))
    for side in (-1, 1):
        sheet.oval(0.009 * side, -0.02, 0.0045, 0.0025, _shade(SKIN, 0.35))
    sheet.oval(0, -0.045 - mouth / 2, 0.026, 0.009 + mouth / 2, (175, 95, 90))
    sheet.oval(0, -0.045 - mouth / 2, 0.023, 0.001 + mouth / 2, (50, 15, 20))
    points = {"nose": (0, -0.011), "eyes": (0, 0.033), "mouth": (0, -0.045), "chin": (0, -0.098)}
    points |= {"left_ear": (0.076, 0.007), "right_ear": (-0.076, 0.007)}
    return *sheet.done(), {name: sheet.at(*place) for name, place in points.items()}


def hand(picture, wrist, scale=1100, angle=0, side="right", pinches=False):
    """Draws a hand with its palm to the camera, and returns the picture, its mask and its points."""
    sheet = _Sheet(picture, wrist, scale, angle, 1 if side == "right" else -1)
    fingers = {
        "pinky_tip": [(-0.033, 0.08), (-0.047, 0.115), (-0.057, 0.145)],
        "ring_tip": [(-0.013, 0.09), (-0.021, 0.135), (-0.027, 0.172)],
        "middle_tip": [(0.007, 0.094), (0.006, 0.142), (0.005, 0.183)],
        "index_tip": [(0.028, 0.09), (0.036, 0.134), (0.042, 0.17)],
        "thumb_tip": [(0.022, 0.025), (0.062, 0.06), (0.09, 0.092)],
    }
    if pinches:
        fingers["index_tip"][1:] = (0.052, 0.133), (0.08, 0.112)
        fingers["thumb_tip"][1:] = (0.066, 0.056), (0.083, 0.1)
    for step in np.linspace(1, 0.25, 10):
        colour = _shade(SKIN, 1.1 - 0.4 * step**3)
        sheet.bar((0, 0), (0, -0.3), 0.06 * step, colour)
        sheet.oval(0, 0.053, 0.044 - 0.012 * (1 - step), 0.054 - 0.012 * (1 - step), colour)
        for name, (base, joint, tip) in fingers.items():
            sheet.bar(base, joint, (0.028 if name == "thumb_tip" else 0.02) * step, colour)
            sheet.bar(joint, tip, 0.018 * step, colour)
    creases = [
        ((0.035, 0.066), (-0.015, 0.045)),
        ((-0.038, 0.062), (0.015, 0.078)),
        ((0.03, 0.062), (0.004, 0.015)),
    ]
    creases += [((x - 0.006, y), (x + 0.006, y)) for _, (x, y), _ in fingers.values()]
    for start, end in creases:
        sheet.bar(start, end, 0.0012, _shade(SKIN, 0.75))
    points = {name: joints[-1] for name, joints in fingers.items()} | {
        "wrist": (0, 0),
        "palm": (0, 0.068),
    }
    return *sheet.done(), {name: sheet.at(*place) for name, place in points.items()}
