"""Brings a picture's colours to sRGB, going by its ICC profile or else by its other tags."""

import io
from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageCms

from scene.model.video.colour import (
    ADOBE_RGB,
    SRGB,
    TAGGED_PRIMARIES,
    TAGGED_TRANSFERS,
    Primaries,
    as_srgb,
    bands,
    encoded_light,
    gamut_matrix,
)

_MODES = {"RGB": "RGB", "CMYK": "CMYK", "GRAY": "L", "Lab": "LAB"}
_PROBE = np.array([list(product((0, 30, 128, 200, 255), repeat=3))], np.uint8)


def to_srgb(image: Image.Image) -> Image.Image:
    """Converts an image to straight 8-bit RGBA in sRGB.

    `info["cicp"]` may hold H.273's codes for the primaries and the transfer.
    """
    profile, (primaries, transfer) = image.info.get("icc_profile"), _tagged(image)
    if image.mode.startswith("I"):
        # Pillow clips 16-bit grey rather than scaling it.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    mode = {"CMYK": "CMYK", "LAB": "LAB", "L": "L", "LA": "L"}.get(image.mode, "RGB")
    plain = image.convert("RGBA")
    if transfer != "sdr" or (primaries != SRGB and not profile):
        pixels = np.array(plain)
        for rows in bands(pixels):
            rgb = pixels[rows, :, :3]
            rgb[:] = np.rint(255 * as_srgb(rgb / np.float32(255), primaries, transfer))
        return Image.fromarray(pixels)
    if not profile or not (transform := _transform(profile, mode)):
        plain.info = {}
        return plain
    managed = transform.apply((plain if mode == "RGB" else image).convert(mode))
    managed.putalpha(plain.getchannel("A"))
    managed.info = {}
    return managed


def needs_converting(image: Image.Image) -> bool:
    """Tells whether the image's profile or tags name a colour space other than sRGB."""
    profile = image.info.get("icc_profile")
    return bool(_transform(profile, "RGB") if profile else _tagged(image) != (SRGB, "sdr"))


def from_floats(bgra: NDArray[Any], is_premultiplied: bool, profile: bytes | None) -> Image.Image:
    """Quantises grey, BGR or BGRA floats, in which 1 is white, to a straight 8-bit image.

    The values are linear light if the profile says so.
    """
    pixels = np.nan_to_num(np.atleast_3d(bgra).astype(np.float32))
    if np.median(pixels[pixels > 0] if pixels.any() else 0) > 4:  # Scientific tools keep 0 to 255.
        pixels /= 255
    rgb, alpha = pixels[..., [2, 1, 0] if pixels.shape[2] > 2 else [0, 0, 0]], pixels[..., 3:]
    if alpha.size and is_premultiplied:
        rgb /= np.maximum(alpha, 1e-6)
    if profile and (primaries := _linear_primaries(profile)):
        rgb, profile = encoded_light(rgb @ gamut_matrix(primaries).T), None
    image = Image.fromarray(np.rint(255 * np.clip(np.dstack([rgb, alpha]), 0, 1)).astype(np.uint8))
    image.info["icc_profile"] = profile
    return image


def _linear_primaries(profile: bytes) -> Primaries | None:
    """Returns the primaries of a profile for linear light, or None for any other profile.

    Linear values must be converted while they are floats, since eight bits cannot hold their
    shadows.
    """
    transform = _transform(profile, "RGB")
    if not transform or np.asarray(transform.apply(Image.new("RGB", (1, 1), "gray"))).min() < 180:
        return None
    source = ImageCms.ImageCmsProfile(io.BytesIO(profile)).profile
    colorants = source.red_colorant, source.green_colorant, source.blue_colorant
    points = [part for each in colorants if each for part in each[1][:2]]
    # A profile's colorants are given under D50.
    return (*points, 0.3457, 0.3585) if all(colorants) else SRGB


def _tagged(image: Image.Image) -> tuple[Primaries, str]:
    """Returns the primaries and transfer that the image's cICP, cHRM or EXIF tags name."""
    if codes := image.info.get("cicp"):
        return TAGGED_PRIMARIES.get(codes[0], SRGB), TAGGED_TRANSFERS.get(codes[1], "sdr")
    if (points := image.info.get("chromaticity")) and len(points) == 8 and "srgb" not in image.info:
        primaries = (*points[2:], *points[:2])
        if 0.035 < np.abs(np.subtract(primaries, SRGB)).max() < 0.25:
            return primaries, "sdr"
    # Cameras set to Adobe RGB embed no profile, and say so only here.
    exif = image.getexif() if image.mode == "RGB" and "exif" in image.info else Image.Exif()
    has_index = ExifTags.IFD.Interop in exif.get_ifd(ExifTags.IFD.Exif)
    is_adobe = has_index and exif.get_ifd(ExifTags.IFD.Interop).get(1) == "R03"
    return ADOBE_RGB if is_adobe else SRGB, "sdr"


@lru_cache(16)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """Returns the transform from an ICC profile to sRGB.

    Returns None for sRGB itself, and for a broken profile, which browsers ignore too.
    """
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if _MODES.get(source.profile.xcolor_space.strip()) != mode:
            return None
        # Print software shows a file with these settings by default.
        intent, flags = ImageCms.Intent.RELATIVE_COLORIMETRIC, ImageCms.Flags.BLACKPOINTCOMPENSATION
        transform = ImageCms.buildTransform(
            source, ImageCms.createProfile("sRGB"), mode, "RGB", intent, flags
        )
    except (OSError, ImageCms.PyCMSError):
        return None
    if mode != "RGB":
        return transform
    change = np.asarray(transform.apply(Image.fromarray(_PROBE)), int) - _PROBE
    return transform if np.abs(change).max() > 1 else None
