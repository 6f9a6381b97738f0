"""TIFFs of floats, which renderers and Photoshop's 32-bit mode write and Pillow does not read."""

import struct
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, TiffImagePlugin

from scene.model.video.colour import encoded_light, gamut_matrix

from .profiles import linear_primaries

_SAMPLE_FORMAT, _EXTRA_SAMPLES, _PROFILE = 339, 338, 34675
_FLOAT, _ASSOCIATED = 3, 1


def float_tags(path: Path) -> TiffImagePlugin.ImageFileDirectory_v2 | None:
    """None if its samples are whole numbers."""
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        head = file.read(16)
        try:
            tags = TiffImagePlugin.ImageFileDirectory_v2(head if b"+" in head[2:4] else head[:8])
        except struct.error:
            return None
        file.seek(tags.next)
        tags.load(file)
    return tags if _FLOAT in tags.get(_SAMPLE_FORMAT, ()) else None


def read_float_tiff(path: Path, tags: TiffImagePlugin.ImageFileDirectory_v2) -> Image.Image:
    """1 is white. The values are linear light if the profile says so."""
    import cv2  # It takes a while to import.

    stored = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    if stored is None:
        raise ValueError("floats must have 32 or 64 bits")
    pixels = np.nan_to_num(np.atleast_3d(stored).astype(np.float32))
    if np.median(pixels[pixels > 0] if pixels.any() else 0) > 4:  # Scientific tools keep 0 to 255.
        pixels /= 255
    has_alpha = pixels.shape[2] in (2, 4)
    rgb = pixels[..., [2, 1, 0] if pixels.shape[2] > 2 else [0, 0, 0]]
    if has_alpha and _ASSOCIATED in tags.get(_EXTRA_SAMPLES, ()):
        rgb /= np.maximum(pixels[..., -1:], 1e-6)
    profile = tags.get(_PROFILE)
    if profile and (primaries := linear_primaries(profile)):
        rgb, profile = encoded_light(rgb @ gamut_matrix(primaries).T), None
    channels = np.dstack([rgb, pixels[..., -1]]) if has_alpha else rgb
    image = Image.fromarray(np.rint(255 * np.clip(channels, 0, 1)).astype(np.uint8))
    image.format, image.info["icc_profile"] = "TIFF", profile
    return image
