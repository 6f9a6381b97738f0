"""The defines and uniforms with which `planes.glsl` reads an asset."""

from typing import Any

import numpy as np

from scene.model.geometry.transforms import Floats
from scene.model.video.alpha_layout import Asset, BlackKey, ChromaKey, Rect, matte_weights
from scene.model.video.colour import SRGB, gamut_matrix
from scene.render.programs import matrix_input


def decoding_defines(asset: Asset) -> dict[str, int]:
    clip, layout = asset.clip, asset.layout
    matte = _matte_rect(asset)
    weights = _matte_weights(asset)
    defines = {
        "RGBA": clip.encoding is None,
        "OWN_ALPHA": layout.native and matte is None,
        "MATTE": matte is not None,
        "MATTE_PLANE": layout.native and matte is not None,
        "SCALED_MATTE": matte is not None and matte[2:] != layout.colour[2:],
        "GREY_MATTE": matte is not None and np.abs(weights[1:3]).max() < 1e-4,
        "PREMULTIPLIED": layout.premultiplied,
        "BLACK_KEY": isinstance(layout.key, BlackKey),
        "CHROMA_KEY": isinstance(layout.key, ChromaKey),
        "HIDES_JUNK": layout.hides_junk,
        "WIDE": clip.primaries != SRGB,
        "HLG": clip.transfer == "hlg",
        "PQ": clip.transfer == "pq",
    }
    return {name: 1 for name, is_set in defines.items() if is_set}


def decoding_inputs(asset: Asset) -> dict[str, Any]:
    clip, layout = asset.clip, asset.layout
    colour = layout.colour
    corners = [clip.orientation.to_stored(*uv) for uv in ((0, 0), (1, 0), (0, 1))]
    origin, right, below = np.array(corners) * colour[2:] + colour[:2]
    inputs: dict[str, Any] = {
        "u_colourRect": edges(colour),
        "u_matteRect": edges(_matte_rect(asset) or colour),
        "u_matteWeights": tuple(_matte_weights(asset)),
        "u_gamut": matrix_input(np.pad(gamut_matrix(clip.primaries), (0, 1))),
        "u_blackLevel": layout.black_level,
        "u_origin": tuple(origin),
        "u_orientation": (*(right - origin), *(below - origin)),
    }
    if clip.encoding:
        inputs["u_chromaStep"] = clip.chroma_step
        inputs["u_yuvToRgb"] = matrix_input(
            np.vstack([clip.encoding.to_rgb() * _texture_scale(asset), [0, 0, 0, 1]])
        )
    if isinstance(key := layout.key, BlackKey):
        inputs["u_key"] = key.threshold, key.softness
    elif isinstance(key, ChromaKey):
        inputs |= {
            "u_key": (key.tolerance, key.softness, key.spill, key.own_tint),
            "u_keyColour": key.colour,
        }
    return inputs


def edges(rect: Rect) -> tuple[float, float, float, float]:
    return rect.x, rect.y, rect.x + rect.width, rect.y + rect.height


def _matte_rect(asset: Asset) -> Rect | None:
    plane = asset.clip.matte_plane
    return (
        Rect(0, 0, plane.width, plane.height)
        if asset.layout.native and plane
        else asset.layout.matte
    )


def _texture_scale(asset: Asset) -> list[int]:
    """Returns the factors from texture values, which span a whole byte or word, to stored ones."""
    encoding = asset.clip.encoding
    return [*[65535 if encoding and encoding.depth > 8 else 255] * 3, 1]


def _matte_weights(asset: Asset) -> Floats:
    if asset.layout.native and (plane := asset.clip.matte_plane):
        word = 255 if plane.solid < 256 else 65535
        return np.asarray(np.divide([word, 0, 0, -plane.clear], plane.solid - plane.clear))
    return np.asarray(matte_weights(asset.clip, asset.layout) * _texture_scale(asset))
