"""Brings a picture's colours to sRGB, going by its ICC profile."""

import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

_MODES = {"RGB": "RGB", "CMYK": "CMYK", "GRAY": "L", "Lab": "LAB"}


def to_srgb(image: Image.Image) -> Image.Image:
    """Straight RGBA of eight bits."""
    profile = image.info.get("icc_profile")
    if image.mode.startswith("I"):
        # Pillow clips 16-bit grey rather than scaling it.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    mode = (
        image.mode if image.mode in ("CMYK", "LAB") else "L" if image.mode in ("L", "LA") else "RGB"
    )
    plain = image.convert("RGBA")
    if not profile or not (transform := _transform(profile, mode)):
        return plain
    managed = transform.apply((plain if mode == "RGB" else image).convert(mode))
    managed.putalpha(plain.getchannel("A"))
    managed.info = {}
    return managed


@lru_cache(16)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for a profile that is broken or for other channels, which browsers pass over too."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if _MODES.get(source.profile.xcolor_space.strip()) != mode:
            return None
        return ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (OSError, ImageCms.PyCMSError):
        return None
