"""Makes one-page PDFs that print a marker, a chessboard or a picture at its true size."""

import io

import numpy as np
from PIL import Image

from scene.tracking.planar.geometry import Grey

PAPERS = {"a4": (0.210, 0.297), "letter": (0.2159, 0.2794), "a3": (0.297, 0.420)}
_POINTS = 72 / 0.0254
_MARGIN = 0.012
_FOOTER = 0.022


def chessboard(inner_corners: tuple[int, int]) -> Grey:
    squares = np.indices((inner_corners[1] + 1, inner_corners[0] + 1)).sum(axis=0) % 2
    return np.asarray(squares * 255, np.uint8)


def page(picture: Grey, width: float, paper: str, caption: str) -> bytes:
    """Returns a PDF with a picture `width` metres wide. Raises ValueError if that does not fit.

    A grey array is drawn as sharp black cells, and an RGB one as a photo.
    """
    height = width * picture.shape[0] / picture.shape[1]
    for across, down in (PAPERS[paper], PAPERS[paper][::-1]):
        if width <= across - 2 * _MARGIN and height <= down - _MARGIN - _FOOTER:
            break
    else:
        size = f"{width * 1000:.0f} x {height * 1000:.0f} mm"
        raise ValueError(f"{size} does not fit on {paper.upper()}")
    left, bottom = (across - width) / 2, (down - height + _FOOTER - _MARGIN) / 2
    placing = f"{_pt(width)} 0 0 {_pt(height)} {_pt(left)} {_pt(bottom)} cm"
    objects, images = [], ""
    if picture.ndim == 2:
        rows, columns = picture.shape
        cells = " ".join(f"{x} {rows - 1 - y} 1 1 re" for y, x in np.argwhere(picture < 128))
        drawing = f"q {placing} {1 / columns:.8f} 0 0 {1 / rows:.8f} 0 0 cm {cells} f Q"
    else:
        drawing, images = f"q {placing} /Picture Do Q", "/XObject << /Picture 6 0 R >>"
        objects.append(_jpeg(picture))
    text = "".join(f"\\{mark}" if mark in "\\()" else mark for mark in caption)
    drawing += (
        f"\n{_pt(_MARGIN)} {_pt(0.016)} {_pt(0.1)} 1 re f"
        f"\nBT /Label 7 Tf {_pt(_MARGIN)} {_pt(0.012)} Td "
        f"(Print at 100%: this bar is 100 mm.  {text}) Tj ET"
    )
    return _document(
        [
            b"<< /Type /Catalog /Pages 2 0 R /ViewerPreferences << /PrintScaling /None >> >>",
            b"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 {_pt(across)} {_pt(down)}] /Contents 4 0 R"
            f" /Resources << /Font << /Label 5 0 R >> {images} >> >>".encode(),
            _stream("", drawing.encode("ascii", "replace")),
            b"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
            *objects,
        ]
    )


def _pt(metres: float) -> str:
    return f"{metres * _POINTS:.3f}"


def _jpeg(rgb: Grey) -> bytes:
    data = io.BytesIO()
    Image.fromarray(rgb).save(data, "JPEG", quality=95, subsampling=0)
    keys = f"/Type /XObject /Subtype /Image /Width {rgb.shape[1]} /Height {rgb.shape[0]}"
    keys += " /ColorSpace /DeviceRGB /BitsPerComponent 8 /Filter /DCTDecode"
    return _stream(keys, data.getvalue())


def _stream(keys: str, data: bytes) -> bytes:
    return f"<< {keys} /Length {len(data)} >>\nstream\n".encode() + data + b"\nendstream"


def _document(objects: list[bytes]) -> bytes:
    body, index = b"%PDF-1.6\n%\xe2\xe3\xcf\xd3\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        index += f"{len(body):010d} 00000 n \n"
        body += f"{number} 0 obj\n".encode() + content + b"\nendobj\n"
    count = len(objects) + 1
    trailer = f"trailer\n<< /Size {count} /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF\n"
    return body + f"xref\n0 {count}\n{index}{trailer}".encode()
