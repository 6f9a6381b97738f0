"""Makes a rough mask of the people near a camera, with the selfie models."""

import cv2
import numpy as np

from scene.tracking.locator import Pixels
from scene.tracking.people.body.faces import Faces
from scene.tracking.people.network import Crop, Network

from .masks import dilated

_LOOK_ROUND_EVERY = 10  # frames
_MARGIN = 1.08
_SMALLEST = 0.004  # a share of the picture


class Selfie:
    """Runs the selfie models on a crop that follows the people, since they work far better when it is full."""

    def __init__(self) -> None:
        self._wide = Network("selfie_segmentation_landscape", (256, 144), ["segment_back"])
        self._square = Network("selfie_segmentation", (256, 256), ["activation_10"])
        self._faces = Faces()
        self._frames = 0
        self._crop: Crop | None = None

    def __call__(self, rgb: Pixels, last: Pixels) -> Pixels:
        """Returns a mask from 0 to 1 at the size of `last`, which is where people are thought to be."""
        size, self._frames = (last.shape[1], last.shape[0]), self._frames + 1
        whole = None
        if not self._crop or self._frames % _LOOK_ROUND_EVERY == 0:
            whole = self._people_in(self._whole(rgb, size), last, rgb)
            last = cv2.max(last, whole) if not self._crop or _has_another(last, whole) else last
        self._crop = _square_round(last, self._crop)
        if self._crop:
            return self._people_in(self._mask(self._square, rgb, self._crop, size), last)
        return self._people_in(self._whole(rgb, size), last) if whole is None else whole

    def _people_in(self, mask: Pixels, known: Pixels, rgb: Pixels | None = None) -> Pixels:
        """Returns the parts of a mask that touch what is known, or that show a face in `rgb`.

        The models see someone in much furniture.
        """
        count, components, stats, _ = cv2.connectedComponentsWithStats((mask > 0.4).view(np.uint8))
        labels = np.asarray(components, int)
        is_kept = np.bincount(labels[known > 0.5], minlength=count) > 0.03 * stats[:, 4]
        for number in np.argsort(-stats[:, 4])[:4]:
            x, y, width, height, area = stats[number].tolist()
            if rgb is not None and number and not is_kept[number] and area > _SMALLEST * mask.size:
                side, zoom = min(width, height), rgb.shape[1] / mask.shape[1]
                top = Crop(x + width / 2, y + side / 2, 1.1 * max(width, side)).scaled(zoom)
                is_kept[number] = self._faces.is_in(rgb, top)
        is_kept[0] = False
        return np.asarray(mask * dilated(is_kept[labels].view(np.uint8), max(mask.shape) / 100))

    def _whole(self, rgb: Pixels, size: tuple[int, int]) -> Pixels:
        network = self._wide if size[0] > 1.2 * size[1] else self._square
        width = max(size[0], size[1] * network.size[0] / network.size[1])
        return self._mask(network, rgb, Crop(size[0] / 2, size[1] / 2, width), size)

    def _mask(self, network: Network, rgb: Pixels, crop: Crop, size: tuple[int, int]) -> Pixels:
        [mask] = network(rgb, crop.scaled(rgb.shape[1] / size[0]))
        return crop.paste(mask.reshape(network.size[::-1]), size)


def _has_another(known: Pixels, whole: Pixels) -> bool:
    return bool(((whole > 0.9) & (known < 0.5)).mean() > 3 * _SMALLEST)


def _square_round(mask: Pixels, before: Crop | None) -> Crop | None:
    """Returns a square round the people, or None if there are none or they span a wide picture."""
    height, width = mask.shape
    _, _, stats, _ = cv2.connectedComponentsWithStats((mask > 0.5).view(np.uint8))
    blobs = stats[1:][stats[1:, 4] > max(_SMALLEST * mask.size, 0.1 * stats[1:, 4].max(initial=0))]
    if not len(blobs):
        return None
    low, high = blobs[:, :2].min(axis=0), (blobs[:, :2] + blobs[:, 2:4]).max(axis=0)
    side = min(_MARGIN * float((high - low).max()), max(width, height))
    if side > 1.25 * height:
        return None
    # The crop stays inside the picture, or else stands on its bottom edge, as a selfie does.
    x = np.clip((low[0] + high[0]) / 2, min(side, width) / 2, width - min(side, width) / 2)
    crop = Crop(float(x), min(max((low[1] + high[1]) / 2, side / 2), height - side / 2), side)
    # A nearly equal crop is kept, because a crop that twitches makes the mask twitch.
    is_alike = before and np.abs(np.subtract(before, crop)).max() < 0.025 * side
    return before if is_alike else crop
