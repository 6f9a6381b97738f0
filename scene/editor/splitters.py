"""The edges between the panels and the picture, which can be dragged and are remembered."""

from imgui_bundle import imgui

from scene.model.video.alpha_layout import Rect
from scene.system.cache.preferences import prefer, preferences

from . import theme
from .imgui_backend import panel
from .panels import widgets

TOP = 38
# Each panel has a least and a default size.
_SIZES = {"left": (200, 230), "right": (280, 310), "bottom": (68, 190)}
_LEAST_PICTURE = 160
_THICKNESS = 6


class Splitters:
    """The sizes of the left, right and bottom panels, and the edges that change them."""

    def __init__(self) -> None:
        stored = preferences()
        self._sizes = {
            name: size if isinstance(size := stored.get(name), int) else usual
            for name, (_, usual) in _SIZES.items()
        }

    def middle(self, window: tuple[float, float]) -> Rect:
        """Returns the space that is left for the picture."""
        width, height = window
        most = {"left": width / 3, "right": width / 2.5, "bottom": height - TOP - _LEAST_PICTURE}
        left, right, bottom = (
            max(min(self._sizes[name], int(most[name])), least)
            for name, (least, _) in _SIZES.items()
        )
        return Rect(left, TOP, max(width - left - right, 16), max(height - TOP - bottom, 16))

    def draw(self, window: tuple[float, float]) -> None:
        (x, y, width, height), pointer = self.middle(window), imgui.get_mouse_pos()
        edges = {
            "left": (Rect(x, y, _THICKNESS, height), pointer.x),
            "right": (Rect(x + width - _THICKNESS, y, _THICKNESS, height), window[0] - pointer.x),
            "bottom": (Rect(x, y + height - _THICKNESS, width, _THICKNESS), window[1] - pointer.y),
        }
        for style in (imgui.StyleVar_.window_padding, imgui.StyleVar_.window_min_size):
            imgui.push_style_var(style.value, (0, 0))
        for name, (where, size) in edges.items():
            with panel(f"{name} edge", where):
                widgets.area(f"{name} edge", where.width, where.height)
                if imgui.is_item_hovered() or imgui.is_item_active():
                    widgets.fill_item(theme.ACCENT)
                if imgui.is_item_active() and imgui.is_mouse_pos_valid():
                    self._sizes[name] = round(size - _THICKNESS / 2)
                if imgui.is_item_deactivated():
                    prefer(**{name: self._sizes[name]})
        imgui.pop_style_var(2)
