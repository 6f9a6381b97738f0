"""Draws a contact sheet: frames of a clip over a checkerboard, black and white, and its matte."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from scene.media.alpha.unpack import rect_rgb, resized, unpack
from scene.media.alpha.unpremultiply import to_bytes
from scene.media.decode.clips import picture_at
from scene.media.paint.patterns import checkerboard
from scene.model.video.alpha_layout import Asset, whole_frame
from scene.system.files.atomic_write import staged

_COLUMNS = 6
_CELL = 240
_GAP = 6
_LABELS = ("stored", "checker", "black", "white", "matte")
_LEFT, _TOP = 72, 26


def write_sheet(asset: Asset, output: Path) -> None:
    clip = asset.clip
    frames = sorted({int((n + 0.5) / _COLUMNS * len(clip.times)) for n in range(_COLUMNS)})
    size = width, height = _fitted(asset.size, (_CELL, _CELL))
    across, down = max(width, 64) + _GAP, height + _GAP
    sheet = Image.new("RGB", (_LEFT + across * len(frames), _TOP + down * len(_LABELS)), "#2a2a32")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(14)
    for row, label in enumerate(_LABELS):
        draw.text((8, _TOP + row * down + height / 2), label, "white", font, "lm")
    for column, frame in enumerate(frames):
        picture = picture_at(clip, frame, threads=2)
        rgba = unpack(asset, picture, size)
        stored = rect_rgb(clip, picture, whole_frame(clip))
        backgrounds = checkerboard(size, 10)[..., :3] / 255, 0, 1
        cells = [
            resized(stored, _fitted((clip.width, clip.height), size)),
            *(rgba[..., :3] + each * (1 - rgba[..., 3:]) for each in backgrounds),
            rgba[..., 3],
        ]
        left = _LEFT + column * across
        draw.text((left, _TOP / 2), f"{clip.times.starts[frame]:.2f} s", "white", font, "lm")
        for row, cell in enumerate(cells):
            image = Image.fromarray(to_bytes(np.asarray(cell, np.float32)))
            sheet.paste(image, (left, _TOP + row * down))
    with staged(output) as draft:
        sheet.save(draft)


def _fitted(size: tuple[int, int], room: tuple[int, int]) -> tuple[int, int]:
    scale = min(room[0] / size[0], room[1] / size[1])
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)
