"""Draws an SVG, or a PDF's first page. Neither can reach another file or the network."""

import io
import re
import threading
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

from PIL import Image

from scene.model.errors import FileError

# A drawing's longer side has this many pixels, since phones' textures are no larger.
_SIDE = 2048
_MAX_SVG_BYTES = 64 * 1024 * 1024
_EMBEDDED = re.compile(r"data:[^,]*,|#[^/\\]*$")
# PDFium keeps its state in globals.
_pdfium = threading.Lock()


def draw_svg(path: Path) -> Image.Image:
    """Rasterises an SVG, and refuses one that links to another file."""
    import resvg_py

    from scene.media.text.system_fonts import generic_faces

    if path.stat().st_size > _MAX_SVG_BYTES:
        raise FileError(path, f"an SVG is at most {_MAX_SVG_BYTES >> 20} MiB; export it as PNG")
    try:
        root = ElementTree.parse(path).getroot()
    except (ElementTree.ParseError, LookupError) as error:
        raise FileError(path, f"this is not a whole SVG ({error}); export it again") from error
    has_text = False
    for element in root.iter():
        tag = element.tag.rpartition("}")[2]
        has_text |= tag == "text"
        for key, link in element.items() if tag in ("image", "feImage", "use") else ():
            if key.rpartition("}")[2] == "href" and link and not _EMBEDDED.match(link):
                raise FileError(
                    path,
                    f"it links to {link[:80]!r}, which is never opened; export it with its pictures embedded",
                )
    if not root.tag.startswith("{"):  # An SVG copied out of a web page has no namespace.
        root.set("xmlns", "http://www.w3.org/2000/svg")
    faces = generic_faces() if has_text else []
    serif, sans, mono = [face.family for face in faces] or (None, None, None)
    png = resvg_py.svg_to_bytes(
        ElementTree.tostring(root, encoding="unicode"),
        width=_SIDE,
        height=_SIDE,
        dpi=96,
        skip_system_fonts=not has_text,
        font_files=[face.path for face in faces],
        font_family=serif,
        serif_family=serif,
        sans_serif_family=sans,
        monospace_family=mono,
    )
    return _with_format(Image.open(io.BytesIO(png)), "SVG")


def draw_pdf(path: Path) -> Image.Image:
    """Rasterises the first page of a PDF, cut to its trim box."""
    import pypdfium2

    try:
        with _pdfium, path.open("rb") as file, closing(pypdfium2.PdfDocument(file)) as document:
            page = document[0]
            # A print file's bleed and crop marks are cut off the print.
            page.set_cropbox(*page.get_trimbox())
            trimmed = document[0]
            picture = trimmed.render(_SIDE / max(trimmed.get_size()), may_draw_forms=False).to_pil()
            return _with_format(picture.convert("RGB"), "PDF")
    except pypdfium2.PdfiumError as error:
        raise FileError(path, "this PDF is damaged or needs a password; export it again") from error


def _with_format(image: Image.Image, kind: str) -> Image.Image:
    image.format = kind
    return image
