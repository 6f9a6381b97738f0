"""Draws a page of a PDF as it prints. It can reach no other file, and runs no script."""

import re
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from PIL import Image

from .drawn import SIDE, DrawingError, PageError, drawn

PDF_HEADER = re.compile(rb"%PDF-\d\.\d")
# Every reader has these fonts, or ones of the same widths, so a PDF need not embed them.
_STANDARD_FONTS = re.compile("Arial|Helvetica|Times|Courier|Symbol|ZapfDingbats")
_POINT = 0.0254 / 72  # in metres
# PDFium keeps its state in globals.
_pdfium = threading.Lock()


def draw_pdf(data: bytes, page: int) -> Image.Image:
    """Rasterises a page, counted from 1 and cut to its trim box. Raises DrawingError."""
    with _opened(data) as pdf:
        if page > len(pdf):
            pages = f"1 to {len(pdf)}" if len(pdf) > 1 else "1, its only one"
            raise PageError(f"it has no page {page}; use page {pages}")
        trimmed = _trimmed(pdf, page - 1)
        replaced = _replaced_fonts(trimmed.get_textpage())
        picture = _rendered(trimmed, SIDE).convert("RGB")
    remedy = "so another is drawn; export the PDF with its fonts embedded"
    return drawn(
        picture, "PDF", [f"the font {name} is not embedded, {remedy}" for name in replaced]
    )


def pdf_thumbnails(data: bytes, side: int) -> list[tuple[Image.Image, float]]:
    """Returns each page in grey, with its printed width in metres. Raises DrawingError."""
    with _opened(data) as pdf:
        pages = (_trimmed(pdf, index) for index in range(len(pdf)))
        return [(_rendered(it, side).convert("L"), it.get_size()[0] * _POINT) for it in pages]


@contextmanager
def _opened(data: bytes) -> Iterator[Any]:
    import pypdfium2
    from pypdfium2 import raw

    # A PDF's offsets count from its header, which PDFium looks for only in the first kilobyte.
    header = PDF_HEADER.search(data)
    try:
        with (
            _pdfium,
            closing(pypdfium2.PdfDocument(data[header.start() :] if header else data)) as pdf,
        ):
            if pdf.get_formtype() == raw.FORMTYPE_XFA_FULL:
                raise DrawingError("this is an XFA form, which only Acrobat draws; print it to PDF")
            if pdf.get_formtype() == raw.FORMTYPE_ACRO_FORM:
                pdf.init_forms()  # This draws the fields that hold only their values.
            yield pdf
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise DrawingError("this PDF needs a password; save a copy without one") from error
        raise DrawingError("this PDF is damaged; export it again") from error


def _rendered(page: Any, side: int) -> Image.Image:
    # The size is rounded up, so the scale stays just short of the whole.
    scale = (side - 1e-6) / max(page.get_size())
    picture: Image.Image = page.render(scale, optimize_mode="print").to_pil()
    return picture


def _trimmed(pdf: Any, index: int) -> Any:
    """Returns a page without its bleed and crop marks, which are cut off the print."""
    page = pdf[index]
    if not (trim := page.get_trimbox(fallback_ok=False)):
        return page
    # Of PDFium's boxes, only this one follows what a page inherits.
    left, bottom, right, top = page.get_bbox()
    left, right = max(left, min(trim[::2])), min(right, max(trim[::2]))
    bottom, top = max(bottom, min(trim[1::2])), min(top, max(trim[1::2]))
    if left < right and bottom < top:
        page.set_cropbox(left, bottom, right, top)
    return pdf[index]


def _replaced_fonts(text: Any) -> list[str]:
    """Returns the fonts that others stand in for. Raises DrawingError if that loses any text."""
    from pypdfium2 import raw

    if "Illustrator® File that was saved without PDF Content" in " ".join(
        text.get_text_range().split()
    ):
        reason = "Illustrator saved no picture in it"
        raise DrawingError(f"{reason}; save it with Create PDF Compatible File on")
    replaced: dict[str, None] = {}
    for index in range(text.count_chars()):
        run = text.get_textobj(index)
        if not run or (font := run.get_font()).is_embedded:
            continue
        # A scan's recognised text is invisible, and a Type 3 font is drawings with no family.
        is_seen = raw.FPDFTextObj_GetTextRenderMode(run) != raw.FPDF_TEXTRENDERMODE_INVISIBLE
        if not is_seen or raw.FPDFFont_GetFamilyName(font, None, 0) <= 1:
            continue
        name, code = font.get_base_name(), raw.FPDFText_GetUnicode(text, index)
        is_inked = raw.FPDFText_HasUnicodeMapError(text, index) or chr(code).isalnum()
        if is_inked and not raw.FPDFFont_GetGlyphPath(font, code, 12):
            reason = f"the font {name} is not embedded, and no other here can draw its text"
            raise DrawingError(f"{reason}; export the PDF with its fonts embedded")
        is_installed = font.get_family_name().replace(" ", "") in name.replace(" ", "")
        if not is_installed and not _STANDARD_FONTS.match(name):
            replaced[name] = None
    return list(replaced)
