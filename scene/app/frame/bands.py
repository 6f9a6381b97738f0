"""Draws one picture over a very large photo in bands, so that only the photo is ever held whole."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from scene.media.alpha.choose_layout import backdrop_asset
from scene.media.encode.writer import Drawn
from scene.model.project import Project
from scene.model.video.clip import LargeStill, Orientation, Picture
from scene.render.host import Host
from scene.render.stage import Look, Stage

from .streams import make_feed

_ROWS = 32


def banded_photo(project: Project) -> LargeStill | None:
    """Its backdrop, if that is shown pixel for pixel and nothing depends on the whole picture."""
    backdrop = project.backdrop
    photo = backdrop.clip.picture.planes if backdrop and backdrop.clip.picture else None
    if not backdrop or not isinstance(photo, LargeStill) or project.size != backdrop.size:
        return None
    # These read the pixel's place on the screen, or move it.
    is_bent = project.lens and project.lens.distortion
    needs_whole = is_bent or project.covered or any(item.effect for item in project.items)
    return None if needs_whole else photo


def band_look(host: Host, project: Project) -> Look:
    """What the stage shows in place of the photo."""
    assert project.backdrop
    clip = replace(project.backdrop.clip, height=_ROWS, picture=None, orientation=Orientation())
    return Look(make_feed(host, clip), backdrop_asset(clip, project.scene.background))


def drawn_bands(stage: Stage, look: Look, photo: LargeStill) -> Iterator[Drawn]:
    """Of a stage that has been composed, from the top down."""
    for number, band in enumerate(photo.bands(_ROWS)):
        look.feed.show(Picture((np.pad(band, ((0, _ROWS - len(band)), (0, 0), (0, 0)), "edge"),)))
        yield stage.band_from(number * _ROWS)[: len(band)]
