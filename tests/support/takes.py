"""Films a print or a room with a known light, focus, shutter and noise, in arithmetic of its own."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import av
import cv2
import numpy as np

from . import filming
from .media import write_clip, write_picture

FPS = 30
WIDTH = 0.2  # of a print, in metres
TABLE = (128, 118, 104)
MARKER = 7
COLOURS = np.array([*([each] * 3 for each in (0.1, 0.5, 0.9)), (0.8, 0.2, 0.15), (0.2, 0.3, 0.8)])
STILL_FLOOR = {"plane": "floor", "still": True}


def linear_gain(gain, lift=0.0):
    """Returns the light that multiplies linear sRGB by `gain`, and adds `lift` to it."""

    def light(rgb):
        linear = np.where(rgb < 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
        linear = np.clip(linear * gain + lift, 0, 1)
        return np.where(linear < 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)

    return light


def encoded_gain(gain, lift=0.0):
    return lambda rgb: np.clip(rgb * gain + lift, 0, 1)


def artwork(kind, seed):
    """Returns artwork that is colourful, dark, pale, of one hue, lettering, fine or a marker."""
    colourful = filming.artwork(seed, (480, 360)).astype(float)
    if kind == "lettering":
        return filming.business_card(seed, shared=0)
    if kind == "marker":
        return filming.marker_print(cv2.aruco.DICT_6X6_250, MARKER)
    if kind == "fine":
        colourful += texture(np.random.default_rng(seed), (480, 360), (1, 2, 4, 8)) * 16
    grey = colourful.mean(axis=2, keepdims=True)
    kinds = {"dark": colourful * 0.4, "pale": 150 + colourful * 0.41}
    kinds["one hue"] = grey * (0.3, 0.8, 0.9) + (170, 20, 10)
    return kinds.get(kind, colourful).clip(0, 255).astype(np.uint8)


def texture(rng, size, sigmas):
    layers = (cv2.GaussianBlur(rng.normal(size=size[::-1]), (0, 0), each) for each in sigmas)
    return sum(each / each.std() for each in layers)[..., None]


def room(seed, size=(2400, 900)):
    """Returns a wall of things, which are darker and bluer toward the right."""
    rng = np.random.default_rng(seed)
    wall = np.full((size[1], size[0], 3), 205, np.uint8)
    for _ in range(260):
        points = rng.uniform(0, size) + rng.normal(0, rng.uniform(15, 60), (rng.integers(3, 5), 2))
        colour = rng.uniform(30, 215) + rng.normal(0, 18, 3)
        cv2.fillPoly(wall, [points.astype(np.int32)], colour.tolist(), cv2.LINE_AA)
    shade = np.interp(np.linspace(0, 1, size[0]), (0.4, 0.6), (0, 1))[:, None]
    return (wall * (1 - shade * (0.6, 0.55, 0.4))).astype(np.uint8)


@dataclass
class Take:
    """Footage of a flat picture on a table. What varies is a function of the frame's number."""

    picture: np.ndarray
    light: Callable = lambda frame: encoded_gain(1)
    focus: Callable = lambda frame: 1.0
    shutter: float = 0.5  # as a share of a frame
    noise: float = 2.0  # levels, shared by the channels
    grain_size: float = 0.0
    frames: int = 24
    size: tuple = (640, 480)
    span: float = 0.5  # the picture's width, as a share of the frame's
    tilt: float = 25
    path: Callable = lambda frame: (0.06 * np.sin(frame / 3), 0.04 * np.cos(frame / 4))  # in frames
    crf: int = 16
    k1: float = 0.0
    over: Callable = lambda rgb, frame: rgb  # draws what is in front, on RGB from 0 to 1
    seed: int = 0

    @property
    def focal(self):
        return self.size[1] / 2 / np.tan(np.radians(filming.FOV) / 2)

    def corners(self, frame):
        distance = WIDTH * self.focal / (self.span * self.size[0])
        x, y = np.multiply(self.path(frame), self.size) * distance / self.focal
        placement = filming.pose((x, y, -distance), (-self.tilt, self.tilt / 3, self.tilt / 5))
        height = WIDTH * self.picture.shape[0] / self.picture.shape[1]
        return filming.corners(placement, WIDTH, height, size=self.size)

    def clean(self, frame):
        """Returns a frame without its noise, from 0 to 1."""
        ramp = np.arange(256)[:, None].repeat(3, axis=1) / 255
        table = np.rint(255 * self.light(frame)(ramp)).astype(np.uint8)
        lit, zoom = cv2.LUT(self.picture, table[None]), 2.5 * self.span * self.size[0]
        if (zoom := zoom / lit.shape[1]) < 1:
            lit = cv2.resize(lit, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        own = np.float32([[0, 0], [1, 0], [1, 1], [0, 1]]) * np.float32(lit.shape[1::-1]) - 0.5
        streak = np.abs(self.corners(frame + self.shutter) - self.corners(frame)).max()
        count, total = int(streak / 1.5) + 2, np.zeros((*self.size[::-1], 3), np.float32)
        ground, large = table[TABLE, range(3)].tolist(), (2 * self.size[0], 2 * self.size[1])
        for moment in frame + self.shutter * ((np.arange(count) + 0.5) / count - 0.5):
            matrix = cv2.getPerspectiveTransform(own, np.float32(2 * self.corners(moment) - 0.5))
            total += cv2.resize(
                cv2.warpPerspective(lit, matrix, large, borderValue=ground), self.size
            )
        total = self.over(total / (255 * count), frame)
        if self.k1:
            total = self._distorted(total)
        return cv2.GaussianBlur(total, (0, 0), self.focus(frame)) if self.focus(frame) else total

    def filmed(self, frame):
        noise = np.random.default_rng([self.seed, frame]).standard_normal(self.size[::-1], "f4")
        noise = cv2.GaussianBlur(noise, (0, 0), self.grain_size) if self.grain_size else noise
        return np.clip(
            255 * self.clean(frame) + noise[..., None] * self.noise / noise.std(), 0, 255
        )

    def write(self, folder, anchor=None, mirror=False, **keys):
        """Writes a matched scene whose anchor is `a`: the picture, unless another is given."""
        options = {"crf": str(self.crf), "preset": "veryfast", "threads": "1"}
        frames = [self.filmed(each).astype(np.float32) for each in range(self.frames)]
        clip = write_clip(folder / "take.mp4", frames, FPS, options=options)
        image = str(write_picture(folder / "art.png", self.picture))
        scene = {
            "match": True,
            "background": {"file": str(clip), "mirror": mirror},
            "anchors": {"a": anchor or {"image": image, "width": WIDTH}},
            "objects": [{"image": image, "anchor": "a"}],
        }
        if self.k1:
            (folder / "lens.yml").write_text(self._calibration())
            scene["camera"] = {"calibration": str(folder / "lens.yml")}
        (folder / "ar.yaml").write_text(json.dumps(scene | keys))
        return folder / "ar.yaml"

    def _matrix(self):
        middle = np.subtract(self.size, 1) / 2
        return np.array([[self.focal, 0, middle[0]], [0, self.focal, middle[1]], [0, 0, 1]])

    def _calibration(self):
        return (
            f"image_width: {self.size[0]}\nimage_height: {self.size[1]}\n"
            f"camera_matrix: {{rows: 3, cols: 3, data: {self._matrix().ravel().tolist()}}}\n"
            f"distortion_coefficients: {{rows: 1, cols: 5, data: [{self.k1}, 0, 0, 0, 0]}}\n"
        )

    def _distorted(self, rgb):
        matrix, terms = self._matrix(), np.array([self.k1, 0, 0, 0])
        maps = cv2.initInverseRectificationMap(matrix, terms, None, matrix, self.size, cv2.CV_32FC1)
        return cv2.remap(rgb, *maps, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def lit(appearance, rgb):
    """Returns colours from 0 to 1 under a measured light, by de Casteljau's construction."""
    grey = (rgb @ (0.2126, 0.7152, 0.0722))[..., None]
    rgb, points = grey + (rgb - grey) * appearance.saturation, list(appearance.light)
    while len(points) > 1:
        points = [a + (b - a) * rgb for a, b in pairwise(points)]
    return np.clip(points[0], 0, 1)


def lumas(path):
    with av.open(str(path)) as container:
        planes = [frame.to_ndarray()[: frame.height] for frame in container.decode(video=0)]
    return (np.array(planes, np.float32) - 16) * 255 / 219


def table_noise(path):
    """Returns the standard deviation, in levels, of the bare table at the top left of footage."""
    return float(lumas(path)[:, 4:52, 4:100].std(axis=(1, 2)).mean())


def flat_noise(take, path):
    """Returns the standard deviation, in levels, of footage wherever it is flat without noise."""
    deviations = []
    for frame, luma in list(enumerate(lumas(path)))[::3]:
        clean, square = (
            255 * take.clean(frame) @ np.float32([0.2126, 0.7152, 0.0722]),
            np.ones((17, 17)),
        )
        is_flat = (cv2.morphologyEx(clean, cv2.MORPH_GRADIENT, square) < 1.5) & (clean < 245)
        deviations += [(luma - clean)[is_flat].std()] if is_flat.sum() > 500 else []
    return float(np.mean(deviations))
