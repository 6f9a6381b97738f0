"""Reads stills, numbered sequences, and the animated pictures that FFmpeg gets wrong."""

import io
import itertools
import logging
import re
import struct
import warnings
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, cast

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from scene.media.decode.containers import read_head
from scene.media.decode.timestamps import frame_times
from scene.model.errors import FileError
from scene.model.video.clip import (
    MAX_PICTURE_SIDE,
    Clip,
    FrameTimes,
    LargeStill,
    Picture,
    file_signature,
    still_clip,
)
from scene.system.files.sharing import ReopeningFile, open_shared

from .drawn import DrawingError, PageError, is_svg
from .pdf import PDF_HEADER, draw_pdf
from .profiles import from_floats, needs_converting, to_srgb

# Pillow would hand some other formats to outside programs.
_FORMATS = ("PNG", "JPEG", "WEBP", "AVIF", "GIF", "BMP", "TIFF", "TGA")
_MAX_PIXELS = 130_000_000
# A larger still is held as its file and a preview, if the file is compressed.
_PREVIEW_PIXELS = 16_000_000
_COMPRESSED = ("JPEG", "MPO", "HEIF", "AVIF", "WEBP", "PNG")
_HEAD = 65_536
_BAND_PIXELS = 1_000_000
# The keys are EXIF orientations.
_TRANSPOSES: dict[object, Image.Transpose] = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_ON_ITS_SIDE, _TOP_STORED_LAST = (5, 6, 7, 8), (3, 4, 7, 8)
_TOO_LARGE = f"the picture is too large; keep to {MAX_PICTURE_SIDE} a side and 130 megapixels"
_HEIF_BRANDS = (b"avif", b"avis", b"mif1", b"msf1", b"heic", b"heix", b"heim", b"heis")
_TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_CICP = re.compile(rb"\x04cICP(..)", re.DOTALL)
# Browsers show an animation frame of 10 ms or less for this long.
_DEFAULT_DELAY_MS = 100

# With no handler, Python would print each flaw of a file that tifffile logs.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


class NotAPictureError(FileError):
    """A file is in none of the picture formats. It may still be a video."""

    def __init__(self, path: Path) -> None:
        reason = "this is not a picture that can be decoded; save it as PNG or JPEG"
        super().__init__(path, f"{reason}, or name a clip with `video:`")


class NoSuchPageError(FileError):
    """A file lacks the page that was asked for."""


def is_heif(head: bytes) -> bool:
    """Tells whether a file that starts with `head` is HEIF, which includes AVIF."""
    return head[4:8] == b"ftyp" and head[8:12] in _HEIF_BRANDS


@contextmanager
def _opened(
    path: Path, data: bytes | None = None, page: int | None = None
) -> Iterator[Image.Image]:
    """Opens a picture, and turns any failure to read it into a FileError.

    `data` is read in the file's place: what it held when it was first opened, or a picture in it.
    """
    try:
        with _open(path, data, page or 1) as image:
            if page and image.format != "PDF":
                raise PageError("only a PDF has pages; remove `page`")
            _refuse_large(path, *image.size)
            yield image
    except DrawingError as error:
        kind = NoSuchPageError if isinstance(error, PageError) else FileError
        raise kind(path, str(error)) from error
    except UnidentifiedImageError as error:
        raise NotAPictureError(path) from error
    except Image.DecompressionBombError as error:
        raise FileError(path, _TOO_LARGE) from error
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        reason = " ".join(str(error).split())
        raise FileError(path, f"the picture cannot be read ({reason}); save it again") from error


def _open(path: Path, data: bytes | None, page: int) -> Image.Image:
    def file() -> IO[bytes]:
        return cast(IO[bytes], ReopeningFile(path)) if data is None else io.BytesIO(data)

    head = read_head(path, _HEAD) if data is None else data[:_HEAD]
    if head.startswith(b"%PDF"):
        return draw_pdf(file().read(), page)
    if is_svg(head):
        from .svg.draw import draw_svg  # The CSS libraries take a while to import.

        return draw_svg(file(), partial(_for_svg, path))
    if head.startswith(_TIFF_MARKS) and (image := _open_float_tiff(path, file)):
        return image
    try:
        return _open_raster(file(), head)
    except UnidentifiedImageError:
        # Servers and mail put bytes before a PDF's header. A picture's metadata may hold one too.
        if PDF_HEADER.search(head):
            return draw_pdf(file().read(), page)
        raise


def _for_svg(path: Path, data: bytes) -> tuple[bytes, int]:
    """Returns a picture that an SVG embeds as an upright PNG or JPEG in sRGB, and its pixel count."""
    try:
        with _opened(path, data) as image:
            image.load()
            is_upright = image.getexif().get(ExifTags.Base.Orientation) not in _TRANSPOSES
            is_plain = image.format in ("PNG", "JPEG") and image.mode in ("RGB", "RGBA")
            if is_plain and is_upright and not needs_converting(image):
                return data, image.width * image.height
            picture = Image.fromarray(_rgba(image))
    except NotAPictureError as error:
        reason = "a picture embedded in it is damaged, or in no format that can be decoded"
        raise DrawingError(f"{reason}; embed it as PNG or JPEG") from error
    except FileError as error:
        raise DrawingError(f"in a picture embedded in it, {error.reason}") from error
    picture.save(png := io.BytesIO(), "PNG", compress_level=0)
    return png.getvalue(), picture.width * picture.height


def _open_float_tiff(path: Path, file: Callable[[], IO[bytes]]) -> Image.Image | None:
    """Decodes a TIFF of floats, which Pillow cannot. Returns None for a TIFF of integers.

    OpenCV decodes the pixels, because tifffile needs a very large package for LZW.
    """
    import tifffile

    try:
        with tifffile.TiffFile(file()) as tiff:
            page = tiff.pages.first
            size, profile = (int(page.imagewidth), int(page.imagelength)), page.iccprofile
    except (ValueError, TypeError, LookupError, struct.error):
        return None  # The header is damaged, and Pillow says so if it cannot read it either.
    # This check covers a TIFF of integers too, since Pillow does not check the tag's type.
    if not isinstance(profile, bytes | None):
        raise ValueError("its colour profile is damaged")
    if page.sampleformat != tifffile.SAMPLEFORMAT.IEEEFP:
        return None
    import cv2  # OpenCV takes a while to import.

    _refuse_large(path, *size)
    if page.axes.startswith("S"):  # OpenCV would scramble the planes.
        raise ValueError("floats must be interleaved, not stored channel by channel")
    if page.bitspersample not in (32, 64):
        raise ValueError("floats must have 32 or 64 bits")
    if page.samplesperpixel not in (1, 3, 4):
        raise ValueError("floats must have 1, 3 or 4 channels")
    content = np.frombuffer(file().read(), np.uint8)
    if (samples := cv2.imdecode(content, cv2.IMREAD_UNCHANGED)) is None:
        raise ValueError("its pixels are damaged, or their compression is not LZW or ZIP")
    image = from_floats(samples, tifffile.EXTRASAMPLE.ASSOCALPHA in page.extrasamples, profile)
    image.format = "TIFF"
    return image


def _open_raster(file: IO[bytes], head: bytes) -> Image.Image:
    with warnings.catch_warnings(action="ignore"):
        if is_heif(head) and b"avi" not in head[8:40]:
            from pi_heif import HeifImageFile  # type: ignore[import-untyped]

            image: Image.Image = HeifImageFile(file)
        else:
            image = Image.open(file, formats=_FORMATS)
    # Pillow reports neither HEIF's nclx box nor PNG's cICP chunk.
    if is_heif(head) and (found := re.search(rb"colrnclx.(.).(.)", head, re.DOTALL)):
        image.info["cicp"] = ord(found[1]), ord(found[2])
    elif image.format == "PNG" and (found := _CICP.search(head.partition(b"IDAT")[0])):
        image.info["cicp"] = tuple(found[1])
    return image


def _refuse_large(path: Path, width: int, height: int) -> None:
    if max(width, height) > MAX_PICTURE_SIDE or width * height > _MAX_PIXELS:
        raise FileError(path, _TOO_LARGE)


def _rgba(image: Image.Image, shrink: int = 1) -> NDArray[np.uint8]:
    """Returns the image as it is shown, in straight sRGB, with its sides divided by `shrink`.

    Each conversion makes a copy, so the image is converted in bands, which takes far less memory.
    """
    image.load()  # A TIFF turns itself here.
    orientation = image.getexif().get(ExifTags.Base.Orientation)
    is_on_side = orientation in _ON_ITS_SIDE
    width, height = (image.height, image.width) if is_on_side else image.size
    pixels = np.empty((-(-height // shrink), -(-width // shrink), 4), np.uint8)
    rows = (_BAND_PIXELS // (width * shrink) + 1) * shrink
    for top in range(0, height, rows):
        start, end = top, min(top + rows, height)
        if orientation in _TOP_STORED_LAST:
            start, end = height - end, height - start
        band = to_srgb(image.crop((start, 0, end, width) if is_on_side else (0, start, width, end)))
        band = band.transpose(_TRANSPOSES[orientation]) if orientation in _TRANSPOSES else band
        pixels[top // shrink : (top + rows) // shrink] = np.asarray(band.reduce(shrink))
    return pixels


def load_picture(path: Path, page: int | None = None) -> NDArray[np.uint8]:
    """Returns a picture as straight RGBA, the way up that its EXIF says."""
    with _opened(path, page=page) as image:
        return _rgba(image)


def load_on_paper(path: Path, page: int | None = None, data: bytes | None = None) -> Image.Image:
    """Returns a picture as RGB, the way that it prints on white. Its `info` has its notices.

    `data` is what the file held when it was first read.
    """
    with _opened(path, data, page) as image:
        picture, notices = Image.fromarray(_rgba(image)), _notices(image)
    paper = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")
    paper.info["notices"] = notices
    return paper


def _notices(image: Image.Image) -> tuple[str, ...]:
    # Another format's `info` holds whatever keys its file gave.
    return tuple(image.info["notices"]) if image.format in ("PDF", "SVG") else ()


def open_still(path: Path, page: int | None = None) -> Clip:
    """Opens a picture, or an animation's first frame, as a clip of one frame."""
    with _opened(path, page=page) as image:
        # Each page is a stream of its own, so that two pages never share a player.
        return replace(_still(path, image), stream=(page or 1) - 1)


def notices_of(clip: Clip) -> list[FileError]:
    """Returns what the user should know about how a PDF or an SVG was drawn."""
    lines = clip.tags.get("notices", "") if clip.reader == "still" else ""
    return [FileError(clip.path, line) for line in lines.splitlines()]


def open_picture(path: Path) -> Clip | None:
    """Opens a still or an animation. Returns None for an animation that FFmpeg should read."""
    with _opened(path) as image:
        may_move = image.format in ("PNG", "GIF", "WEBP", "AVIF")
        if not (may_move and getattr(image, "is_animated", False)):
            return _still(path, image)
        # FFmpeg cannot decode animated WebP, takes the wrong stream of an AVIF, and ignores profiles.
        is_ours = image.format in ("WEBP", "AVIF") or needs_converting(image)
    return _open_animation(path) if is_ours else None


def _still(path: Path, image: Image.Image) -> Clip:
    is_large = image.width * image.height > _PREVIEW_PIXELS and image.format in _COMPRESSED
    clip = _large_still(path, image) if is_large else still_clip(path, _rgba(image))
    codec, has_alpha = (image.format or "").lower(), image.has_transparency_data
    tags = {"notices": "\n".join(notices)} if (notices := _notices(image)) else {}
    signature = file_signature(path)
    return replace(clip, codec=codec, has_alpha=has_alpha, tags=tags, signature=signature)


def _large_still(path: Path, image: Image.Image) -> Clip:
    """Returns a clip that holds the compressed file, and decodes it whole only on demand."""

    def decode(is_preview: bool) -> NDArray[np.uint8]:
        with _opened(path, data) as again:
            if is_preview:  # A JPEG then decodes at that size.
                again.draft(None, (width // shrink, height // shrink))
            return _rgba(again, shrink if is_preview and again.width == width else 1)

    with open_shared(path) as file:
        data = file.read()
    width, height = image.size
    shrink = 2 if width * height <= 4 * _PREVIEW_PIXELS else 4
    still = LargeStill(data, decode)
    clip = still_clip(path, still.preview)
    sides = sorted((width, height), reverse=clip.width > clip.height)
    return replace(clip, width=sides[0], height=sides[1], picture=Picture(still))


def _open_animation(path: Path) -> Clip:
    delays = []
    with _opened(path) as image:
        for index in range(getattr(image, "n_frames", 1)):
            image.seek(index)
            image.load()
            delay = round(image.info.get("duration", 0))
            delays.append(delay if delay > 10 else _DEFAULT_DELAY_MS)
    starts = [0, *itertools.accumulate(delays[:-1])]
    times = frame_times(starts, delays[-1], 1e-3)
    return replace(open_still(path), reader="animation", times=times, has_alpha=True, picture=None)


def read_animation(clip: Clip) -> Generator[tuple[int, Picture]]:
    with _opened(clip.path) as image:
        for index in range(len(clip.times)):
            image.seek(index)
            yield index, Picture((_rgba(image),))


def open_sequence(path: Path, frames: dict[int, Path], fps: float) -> Clip:
    """Opens numbered pictures as a clip.

    A gap in the numbers is refused, because it usually means a render that has not finished.
    """
    numbers = list(frames)
    steps = np.diff(numbers)
    if len(steps) and steps.max() > steps.min():
        missing = numbers[int(np.argmax(steps > steps.min()))] + int(steps.min())
        raise FileError(
            path, f"frame {missing} of the sequence is missing; add it or renumber", missing=path
        )
    first = open_still(frames[numbers[0]])
    return replace(
        first,
        path=path,
        reader="sequence",
        picture=None,
        signature=(0, 0),
        # An opaque first frame says nothing about the others.
        has_alpha=first.codec != "jpeg",
        times=FrameTimes.regular(len(frames), fps),
        keyframes=range(len(frames)),
        files=tuple(frames.values()),
    )


def read_sequence(clip: Clip, start: int) -> Generator[tuple[int, Picture]]:
    for index, path in enumerate(clip.files[start:], start):
        pixels = load_picture(path)
        if pixels.shape[:2] != (clip.height, clip.width):
            size = f"{clip.width}x{clip.height}"
            raise FileError(path, f"this frame is not {size} like the first; export it again")
        yield index, Picture((pixels,))


def exif_focal_length(path: Path) -> float | None:
    """Returns the 35 mm equivalent focal length that a camera wrote into its photo."""
    with _opened(path) as image:
        value = image.getexif().get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.FocalLengthIn35mmFilm)
    return float(value) if isinstance(value, int | float) and 10 <= value <= 600 else None
