"""Reads camera calibration files in OpenCV's format, as YAML, JSON or XML."""

import math
import re
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from scene.model.errors import FileError, InputError
from scene.model.source import document

from .lens import Lens

_MATRIX = ("camera_matrix", "cameramatrix", "camera-matrix", "k", "mtx", "intrinsic_matrix", "m")
_DISTORTION = (
    "distortion_coefficients", "distcoeffs", "dist_coeffs", "dist_coeff", "distortion", "dist", "d"
)  # fmt: skip
_REMEDY = "make one with `alphastage calibrate`"


def read_calibration(path: Path, backdrop: tuple[int, int] | None = None) -> Lens:
    """Returns the lens in a calibration file, scaled to the backdrop's size if that is given."""
    data = {key.lower(): value for key, value in _read(path).items()}
    try:
        matrix = next((_numbers(data[key]) for key in _MATRIX if key in data), [])
        distortion = next((_numbers(data[key]) for key in _DISTORTION if key in data), [])
        keys = ("image_width", "image_height", "image_size", "cameraresolution")
        size = [number for key in keys if key in data for number in _numbers(data[key])][:2]
    except ValueError as error:
        raise FileError(path, f"a value in it is not a number; {_REMEDY}") from error
    if len(matrix) != 9 or min(matrix[0], matrix[4]) <= 0:
        raise FileError(path, f"it has no usable camera_matrix; {_REMEDY}")
    model = str(data.get("distortion_model", ""))
    is_fisheye = data.get("fisheye_model", "0") != "0" or model in ("equidistant", "fisheye")
    if is_fisheye or any(distortion[8:]):
        raise FileError(path, f"fisheye and tilted lens models are not supported; {_REMEDY}")
    if len(size) < 2 or min(size) < 1:
        # Without a size, only the principal point tells what pictures the file was made for.
        width, height = 2 * matrix[2], 2 * matrix[5]
        size = list(backdrop or (width, height))
        if min(size) < 1 or max(abs(width / size[0] - 1), abs(height / size[1] - 1)) > 0.2:
            reason = "it is for another picture size; add image_width and image_height"
            raise FileError(path, reason)
    # OpenCV puts pixel centres at whole numbers.
    centre = matrix[2] + 0.5, matrix[5] + 0.5
    kept = tuple(distortion[:8]) if any(distortion) else ()
    lens = Lens((size[0], size[1]), (matrix[0], matrix[4]), centre, kept)
    if backdrop and abs(size[0] * backdrop[1] / (size[1] * backdrop[0]) - 1) > 0.01:
        sizes = (
            f"{size[0]:g}x{size[1]:g}, another aspect than the {backdrop[0]}x{backdrop[1]} backdrop"
        )
        raise FileError(path, f"it is a calibration for {sizes}; calibrate in that mode")
    return lens.resized(backdrop) if backdrop else lens


def _read(path: Path) -> dict[str, Any]:
    try:
        text = document.read_text(path)[0].lstrip("\ufeff \r\n")
        if text.startswith("<"):
            if "<!DOCTYPE" in text:
                raise ElementTree.ParseError
            children = ElementTree.fromstring(text)
            return {
                each.tag: (each.findtext("data") or each.text or "").strip() for each in children
            }
        # OpenCV's first line and its tags are not standard YAML.
        data = document.parse(path, re.sub(r"\A%YAML.*|!!opencv-[\w-]+", "", text)).data
    except (InputError, ElementTree.ParseError) as error:
        raise FileError(path, f"this is not an OpenCV calibration file; {_REMEDY}") from error
    return data if isinstance(data, dict) else {}


def _numbers(value: Any) -> list[float]:
    """Returns all the numbers in a value, as a flat list. Raises ValueError for anything else."""
    if isinstance(value, dict):
        return _numbers(value.get("data", []))
    if isinstance(value, list):
        return [number for part in value for number in _numbers(part)]
    numbers = [float(word) for word in str(value).split()]
    if not all(map(math.isfinite, numbers)):
        raise ValueError(value)
    return numbers
