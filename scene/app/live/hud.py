"""Text over the picture: a hint, the help, and messages."""

import math
import sys
import time
from collections.abc import Callable
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from scene.media.text.system_fonts import find_font, load_font
from scene.model.project import Project
from scene.model.video.alpha_layout import Rect
from scene.render.window.window import Window
from scene.system.memory import weak_cache

_POINTS = 15
_LINE = 21
_PADDING = 10
_MAX_MESSAGES = 6
# Messages take the first of these places that hides the least of what is pinned to the screen.
_MESSAGE_PLACES = (0, 1), (1, 1), (0, 0), (1, 0), (0, 0.5), (1, 0.5)


class Hud:
    """The messages and the help over the picture. Each message is printed on the terminal once too."""

    def __init__(self, window: Window) -> None:
        self._window = window
        self._messages: dict[str, tuple[str, float]] = {}
        self._drawn: dict[str, object] = {}
        self.shows_help = False

    def say(self, topic: str, text: str | None, seconds: float = 4, *, echo: bool = True) -> None:
        """Shows `text` in place of the last message on `topic`. None takes that message away."""
        if text is None:
            self._messages.pop(topic, None)
            return
        if echo and self._messages.get(topic, ("",))[0] != text:
            with suppress(OSError):  # The window outlives a terminal that is closed.
                print(text, file=sys.stderr)
        self._messages[topic] = text, time.monotonic() + seconds

    def status(self, topic: str, text: str, is_shown: bool) -> None:
        """Keeps a line on screen, but off the terminal, for as long as `is_shown` holds."""
        self.say(topic, text if is_shown and text else None, echo=False)

    def clear(self) -> None:
        self._messages.clear()

    def refresh(
        self,
        space: Rect,
        help_rows: Callable[[], list[tuple[str, str]]],
        project: Project,
        picture: Rect,
    ) -> None:
        """Drops expired messages, and redraws whichever overlay has changed.

        `space` is the part of the window that the editor's panels leave free, and `picture` is the
        place in pixels where `project` shows.
        """
        self._window.overlay_space = space
        now = time.monotonic()
        self._messages = {topic: entry for topic, entry in self._messages.items() if entry[1] > now}
        lines = [line for text, _ in self._messages.values() for line in text.splitlines()]
        if len(lines) > _MAX_MESSAGES:
            lines[_MAX_MESSAGES:] = [f"and {len(lines) - _MAX_MESSAGES} more in the terminal"]
        self._show("messages", [("", line) for line in lines], space, (project, picture))
        self._show("help", help_rows() if self.shows_help else [], space)

    def _show(
        self,
        name: str,
        rows: list[tuple[str, str]],
        space: Rect,
        avoided: tuple[Project, Rect] | None = None,
    ) -> None:
        """Shows rows at the top left, or else where they keep clear of a project's pinned objects."""
        window = self._window
        boxes = _pinned_boxes(*avoided) if avoided and rows else ()
        if self._drawn.get(name) != (state := (rows, space, window.scale, boxes)):
            self._drawn[name] = state
            picture, corner = _panels(rows, space, window.scale) if rows else None, (0.0, 0.0)
            if avoided and picture is not None:
                size = picture.shape[1], picture.shape[0]
                places = {each: window.overlay_rect(size, each) for each in _MESSAGE_PLACES}
                corner = min(places, key=lambda at: sum(_overlap(places[at], box) for box in boxes))
            # The help can be wider than the room between the editor's panels.
            window.set_overlay(name, picture, corner, over_panels=name == "help")


@weak_cache
def _pinned_boxes(project: Project, picture: Rect) -> tuple[Rect, ...]:
    """Returns the pixels on which each pinned object rests, shown or not, so that no message hops about."""
    pins = [pin for pin in project.pins.values() if not pin.fills_screen]
    shapes = np.array([item.shape for item in project.items]) if pins else np.zeros(0)
    unit, middle = min(picture[2:]), np.add(picture[:2], np.divide(picture[2:], 2))
    boxes = []
    for pin in pins:
        place = pin.point(picture.width / picture.height) + pin.offset(shapes)
        corners = pin.corners(shapes) + place + project.items[pin.root].spec.position[:2]
        pixels = middle + corners * (unit, -unit)
        boxes.append(Rect(*pixels.min(axis=0), *np.ptp(pixels, axis=0)))
    return tuple(boxes)


def _overlap(first: Rect, second: Rect) -> float:
    low = np.maximum(first[:2], second[:2])
    high = np.minimum(np.add(first[:2], first[2:]), np.add(second[:2], second[2:]))
    return float(np.maximum(high - low, 0).prod())


def _panels(rows: list[tuple[str, str]], space: Rect, scale: float) -> NDArray[np.uint8]:
    """Returns a picture of the rows, in several panels side by side if one would be too tall."""
    count = math.ceil(len(rows) / max((space.height - 4 * _PADDING) // _LINE, _MAX_MESSAGES + 1))
    each = math.ceil(len(rows) / count)
    width = space.width * scale
    parts = [_panel(rows[at : at + each], width, scale) for at in range(0, len(rows), each)]
    height = max(map(len, parts))
    padded = [np.pad(part, ((0, height - len(part)), (0, 0), (0, 0)), "edge") for part in parts]
    return np.hstack(padded)


def _panel(rows: list[tuple[str, str]], width: float, scale: float) -> NDArray[np.uint8]:
    """Returns a picture of the rows as two columns on a dark ground. The second column wraps."""
    points, line_height, padding = (round(each * scale) for each in (_POINTS, _LINE, _PADDING))
    font = load_font(find_font("".join(key + text for key, text in rows)), points)
    indent = max(font.getlength(key + "     ") if key else 0 for key, _ in rows)
    room = max(width - 5 * padding - indent, 120)
    lines = [
        (key if number == 0 else "", line)
        for key, text in rows
        for number, line in enumerate(_wrap(text[:600], font, room))
    ]
    across = int(indent + max(font.getlength(line) for _, line in lines)) + 2 * padding
    image = Image.new("RGBA", (across, len(lines) * line_height + padding + 2), (14, 14, 18, 215))
    draw = ImageDraw.Draw(image)
    for number, (key, line) in enumerate(lines):
        baseline = padding // 2 + number * line_height + points + 1
        draw.text((padding, baseline), key, (255, 200, 110), font, "ls")
        draw.text((padding + indent, baseline), line, (235, 235, 240), font, "ls")
    return np.asarray(image)


def _wrap(text: str, font: ImageFont.FreeTypeFont, room: float) -> list[str]:
    if font.getlength(text) <= room:
        return [text]
    lines = [""]
    for character in text:
        if font.getlength(lines[-1] + character) > room:
            kept, space, moved = lines[-1].rpartition(" ")
            lines[-1:] = [kept, moved] if space and kept else [lines[-1], ""]
        lines[-1] += character
    return lines
