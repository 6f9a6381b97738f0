"""The part of `check` that goes beyond loading: it decodes the clips."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice

from scene.media.decode.clips import decoder_threads, read_pictures
from scene.model.errors import FileError, InputError
from scene.model.project import Project
from scene.model.source.document import Location
from scene.model.video.clip import Clip

# This is about 50 seconds of 1080p, which keeps the check of a long recording quick.
_BUDGET_PIXELS = 3_000_000_000


def check_decoding(project: Project) -> None:
    """Decodes the start of each clip and of the backdrop. Raises InputError for damaged ones."""
    places: list[tuple[Location, Clip]] = [
        (item.source_location, item.asset.clip) for item in project.items if item.asset
    ]
    if project.backdrop:
        places.append((("background",), project.backdrop.clip))
    distinct = list({clip.identity: (place, clip) for place, clip in reversed(places)}.values())
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        errors = list(pool.map(lambda each: _decode_error(each[1], len(distinct)), distinct))
    pairs = zip(distinct, errors, strict=True)
    if mistakes := [project.document.file_mistake(at, error) for (at, _), error in pairs if error]:
        raise InputError(*mistakes)


def _decode_error(clip: Clip, clips: int) -> FileError | None:
    try:
        with closing(read_pictures(clip, 0, decoder_threads(clips))) as pictures:
            for _ in islice(pictures, _BUDGET_PIXELS // (clip.width * clip.height)):
                pass
    except FileError as error:
        return error
    return None
