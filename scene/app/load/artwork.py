"""Loads a print's artwork. Its colours stay in its file's bytes until something needs them."""

import io
import json
import threading
from collections.abc import Hashable, Sequence
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from scene.media.decode.containers import read_head
from scene.media.pictures.stills import load_on_paper
from scene.model.errors import FileError
from scene.model.targets import Artwork, StoredPicture
from scene.model.video.clip import file_signature
from scene.system.cache.digests import code_digest, digest
from scene.system.cache.results import cached_parts

_LARGEST_KEPT = 32e6  # bytes. A larger file is no smaller than its pixels, or is not a picture.
_reading = threading.Lock()


def load_artwork(path: Path, width: float, strict: bool) -> Artwork:
    return artwork_and_notices(path, width, strict, None)[0]


def artwork_and_notices(
    path: Path, width: float, strict: bool, page: int | None
) -> tuple[Artwork, list[FileError]]:
    """`strict` refuses artwork that could not be tracked."""
    colours: NDArray[np.uint8] | StoredPicture
    if not page and file_signature(path)[0] > _LARGEST_KEPT:
        colours, grey, notices = _decoded.__wrapped__(path, page, None)
    else:
        colours, grey, notices = _stored(path, page)
    if strict:
        from scene.tracking.tools.quality import unusable  # OpenCV takes a while to import.

        if reason := unusable(grey):
            raise FileError(path, reason)
    artwork = Artwork(colours, grey, (width, width * grey.shape[0] / grey.shape[1]))
    return artwork, [FileError(path, notice) for notice in notices]


def _stored(path: Path, page: int | None) -> tuple[StoredPicture, NDArray[np.uint8], Sequence[str]]:
    """Returns what `_decoded` does, with the colours left in the file's bytes."""
    with _reading:
        data, content = _read(path, file_signature(path))
    decode = partial(_decoded, path, page, data)
    colours = StoredPicture((content, page), lambda: decode()[0])
    if not page:
        return colours, *decode()[1:]

    def draw() -> dict[str, bytes]:
        _, grey, notices = decode()
        np.save(file := io.BytesIO(), grey)
        return {"grey": file.getvalue(), "notices": json.dumps(notices).encode()}

    # A book's pages take many seconds to draw.
    parts = cached_parts("page", (content, page, code_digest()), draw)
    return colours, np.load(io.BytesIO(parts["grey"])), json.loads(parts["notices"])


@lru_cache(1)  # The pages of a PDF share its bytes.
def _read(path: Path, _version: Hashable) -> tuple[bytes, str]:
    """Returns a file's content, and the digest of that."""
    data = read_head(path, -1)
    return data, digest(data)


@lru_cache(4)  # A scene of a few prints decodes each only once.
def _decoded(
    path: Path, page: int | None, data: bytes | None
) -> tuple[NDArray[np.uint8], NDArray[np.uint8], Sequence[str]]:
    """Returns a picture's RGB, its grey and its notices."""
    picture = load_on_paper(path, page, data)
    return np.asarray(picture), np.asarray(picture.convert("L")), picture.info["notices"]
