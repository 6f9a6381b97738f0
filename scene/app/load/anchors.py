"""Loads what anchors need: their artwork, the lens, and their grids and heads."""

import math
from functools import partial
from pathlib import Path

import numpy as np

from scene.media.paint.patterns import grid_asset, placeholder_print
from scene.media.pictures.stills import exif_focal_length
from scene.model.geometry.body import HEAD_MIDDLE, HEAD_SIZE, head_model
from scene.model.geometry.calibration import read_calibration
from scene.model.geometry.lens import Lens
from scene.model.geometry.transforms import triple
from scene.model.item import Item, QuadVisual, SolidVisual, helper_spec
from scene.model.schema import BoxObject, FaceAnchor, Scene
from scene.model.schema.anchors import body_numbers
from scene.model.targets import Artwork, MarkerCode, PlanarTarget
from scene.model.video.alpha_layout import Asset

from .artwork import artwork_and_notices
from .file_cache import FileCache
from .pages import at_page
from .problems import Problems

# The diagonal of a frame of 35 mm film, in millimetres.
_FILM_DIAGONAL = 43.27


def load_targets(
    scene: Scene, cache: FileCache, problems: Problems, *, strict: bool
) -> dict[str, PlanarTarget]:
    """Loads what is printed for each anchor that has a print, by the anchor's name.

    `strict` refuses artwork that could not be tracked.
    """
    targets: dict[str, PlanarTarget] = {}
    opening = {}  # All start before any is waited for, so that they open side by side.
    for name, anchor in scene.anchors.items():
        if isinstance(path := anchor.printed, Path) and path not in problems.missing:
            settings = anchor.breadth, strict, getattr(anchor, "page", None)
            load = partial(artwork_and_notices, path, *settings)
            opening[name] = cache.start(path, ("artwork", cache.signature(path), *settings), load)
    for name, anchor in scene.anchors.items():
        printed, width = anchor.printed, anchor.breadth
        if isinstance(printed, MarkerCode):
            targets[name] = printed
        elif name in opening:
            with problems.at(("anchors", name, anchor.key)), at_page(problems, ("anchors", name)):
                targets[name], notices = opening[name].result()
                for notice in notices:
                    problems.note_once(str(notice), ("anchors", name, anchor.key), notice)
        elif printed:
            stand_in = partial(_stand_in, len(targets), width)
            targets[name] = cache.start(name, ("stand-in", len(targets), width), stand_in).result()
    return targets


def _stand_in(seed: int, width: float) -> Artwork:
    """Returns generated artwork, which takes the place of a file that is missing."""
    picture = placeholder_print(seed)
    size = width, width * picture.height / picture.width
    return Artwork(np.asarray(picture), np.asarray(picture.convert("L")), size)


def given_lens(scene: Scene, backdrop: Asset | None) -> Lens | None:
    """Returns the backdrop's lens, or None if the lens has to be estimated."""
    camera = scene.camera
    if camera.calibration:
        is_real = backdrop and not scene.background.simulator
        lens = read_calibration(camera.calibration, backdrop.size if backdrop and is_real else None)
        return (lens.mirrored() if scene.background.mirror else lens) if is_real else None
    if not backdrop or scene.background.simulator:
        return None
    # When the camera has a position, its field of view is the scene camera's, not the backdrop's.
    if camera.fov and camera.position is None:
        return Lens.ideal(backdrop.size, camera.fov)
    is_photo = backdrop.clip.reader == "still" and backdrop.clip.codec not in ("pdf", "svg")
    return photo_lens(backdrop.clip.path, backdrop.size) if is_photo else None


def photo_lens(path: Path, size: tuple[int, int]) -> Lens | None:
    """Returns the lens that a photo's EXIF focal length gives, if the photo has one."""
    if not (focal := exif_focal_length(path)):
        return None
    return Lens.ideal(size).with_focal(focal * math.hypot(*size) / _FILM_DIAGONAL)


def grid_items(scene: Scene) -> list[Item]:
    """Returns a quad with a grid on it for each anchor that asks for one."""
    items = []
    for name, anchor in scene.anchors.items():
        if anchor.grid:
            side, rotation = 8 * anchor.grid_cell, (-90 * (anchor.up_axis == 1), 0, 0)
            spec = helper_spec((side, side), anchor=name, rotation=rotation)
            label, grid = f"grid of {name}", QuadVisual(grid_asset())
            items.append(Item(label, spec, ("anchors", name), None, grid, anchor=name, helper=True))
    return items


def head_items(scene: Scene) -> list[Item]:
    """Returns one head-shaped occluder for each face, fixed to the first of that face's anchors."""
    heads: dict[int, Item] = {}
    for name, number in body_numbers(scene.anchors).items():
        if isinstance(anchor := scene.anchors[name], FaceAnchor) and number not in heads:
            rest = np.array(anchor.point.seen(mirrored=scene.background.mirror).rest)
            spec = BoxObject(box=HEAD_SIZE, anchor=name, position=triple(HEAD_MIDDLE - rest))
            solid = SolidVisual(head_model(), is_occluder=True)
            heads[number] = Item(
                f"head of {name}", spec, ("anchors", name), None, solid, anchor=name, helper=True
            )
    return list(heads.values())
