"""Reads chosen places of a decoded picture, so that a measurement need not convert all of it."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from scene.model.geometry.transforms import Floats
from scene.model.video.alpha_layout import Asset
from scene.model.video.clip import Picture
from scene.model.video.colour import LUMA, RGB_BYTES, Pixels, as_srgb


class PictureSampler:
    """Samples a picture as a texture unit does: bilinearly, from a level of its mipmaps.

    Points are rows of displayed pixels, with (0, 0) at the picture's top left corner.
    """

    def __init__(self, asset: Asset, picture: Picture) -> None:
        self.size = asset.size
        self._clip, self._picture = asset.clip, picture
        self._levels: dict[tuple[int, int], NDArray[Any]] = {}

    def rgb(self, points: Floats, level: int = 0) -> Pixels:
        """Returns sRGB from 0 to 1, from the picture halved `level` times."""
        clip, stored = self._clip, self._sampled(0, points, level)
        if clip.encoding:
            coarser = max(level + 1 - clip.chroma_step[0].bit_length(), 0)
            stored = cv2.merge([stored, *(self._sampled(at, points, coarser) for at in (1, 2))])
        to_rgb = clip.encoding.to_rgb() if clip.encoding else RGB_BYTES
        rgb: Any = cv2.transform(stored[..., :3].astype(np.float32), to_rgb)
        return as_srgb(np.clip(rgb, 0, 1, out=rgb), clip.primaries, clip.transfer)

    def luma(self, points: Floats, level: int = 0) -> Pixels:
        """Returns the brightness from 0 to 1, from the picture halved `level` times."""
        encoding = self._clip.encoding
        if not encoding or encoding.transfer != "sdr":
            return np.asarray(cv2.transform(self.rgb(points, level), LUMA[None]), np.float32)
        gain, *chroma, offset = encoding.to_rgb()[1]
        offset += sum(chroma) * (1 << encoding.depth - 1)
        return np.asarray(self._sampled(0, points, level) * np.float32(gain) + np.float32(offset))

    def _sampled(self, number: int, points: Floats, level: int) -> NDArray[Any]:
        clip = self._clip
        plane, step = self._plane(number, level), np.array(clip.chroma_step if number else (1, 1))
        corner, across, down = (
            np.multiply(clip.orientation.to_stored(*each), (clip.width, clip.height))
            / (step << level)
            for each in ((0, 0), (1, 0), (0, 1))
        )
        axes = (across - corner) / self.size[0], (down - corner) / self.size[1]
        places = cv2.transform(np.asarray(points, np.float32), np.array([*axes, corner - 0.5]).T)
        none: Any = None
        return cv2.remap(plane, places, none, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    def _plane(self, number: int, level: int) -> NDArray[Any]:
        if (number, level) not in self._levels:
            clip = self._clip
            if level:
                finer = self._plane(number, level - 1)
                height, width = (max(side // 2, 1) for side in finer.shape[:2])
                plane = cv2.resize(finer[: 2 * height, : 2 * width], (width, height))
            elif number:
                plane = self._picture.planes[number][:, : -(-clip.width // clip.chroma_step[0])]
            else:
                plane = self._picture.first_plane((clip.width, clip.height))[:, : clip.width]
            self._levels[number, level] = plane
        return self._levels[number, level]
