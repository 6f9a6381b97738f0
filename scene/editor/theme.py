"""One set of sizes, colours and icons for every panel."""

from pathlib import Path

import imgui_bundle
from imgui_bundle import ImVec2, imgui

GAP = 4  # Every space is a multiple of this.
TEXT, HEADING = 15, 24
ROW = 22
PANEL, RAISED, FIELD = (0.11, 0.11, 0.13, 1), (0.16, 0.165, 0.2, 1), (0.19, 0.2, 0.24, 1)
HOVERED, ACCENT, FAINT = (0.26, 0.28, 0.34, 1), (0.2, 0.42, 0.78, 1), (0.58, 0.6, 0.66, 1)
_CLEAR = (0, 0, 0, 0)

# The icons are Font Awesome's glyphs, by a command's name or a kind of object or anchor.
# fmt: off
ICONS = {name: chr(code) for name, code in {
    "Save": 0xF0C7, "Undo": 0xF2EA, "Redo": 0xF2F9, "Relink": 0xF127, "Select": 0xF5CB, "Move": 0xF0B2,
    "Rotate": 0xF2F1, "Scale": 0xF424, "Own axes": 0xF1B2, "Snap": 0xF076, "Freeze": 0xF2DC,
    "Free view": 0xF4D7, "Record": 0xF111, "Phone": 0xF3CD, "Add file": 0xF477, "Text": 0xF031,
    "Plane": 0xF0C8, "Box": 0xF1B2, "Duplicate": 0xF24D, "Delete": 0xF2ED, "Restart": 0xF048,
    "Back": 0xF053, "On": 0xF054, "Play###play": 0xF04B, "Pause###play": 0xF04C, "Zoom in": 0xF00E,
    "Zoom out": 0xF010, "Keyframe": 0xF219, "Remove": 0xF00D, "Replace": 0xF07C,
    "Previous page": 0xF053, "Next page": 0xF054,
    "video": 0xF008, "image": 0xF03E, "audio": 0xF001, "model": 0xF1B3, "box": 0xF1B2, "plane": 0xF0C8,
    "text": 0xF031, "": 0xF07B, "anchor": 0xF13D, "scene": 0xF013, "camera": 0xF03D,
    "shown": 0xF06E, "hidden": 0xF070, "locked": 0xF023, "unlocked": 0xF3C1, "open": 0xF0D7, "shut": 0xF0DA,
    "business-card": 0xF2BB, "poster": 0xF03E, "floor": 0xF21D, "webcam": 0xF007, "empty": 0xF15B,
    "stamp-hunt": 0xF5BF,
}.items()}
# fmt: on


def packed(colour: tuple[float, float, float, float]) -> int:
    """Returns a colour as the ABGR integer that draw lists take."""
    return imgui.color_convert_float4_to_u32(colour)


def apply(other_scripts: Path | None) -> None:
    """Loads the fonts and sets ImGui's style. `other_scripts` is a font with Chinese and Japanese."""
    own, io = Path(imgui_bundle.__file__).parent / "assets" / "fonts", imgui.get_io()
    letters = own / "Roboto" / "Roboto-Regular.ttf"
    icons = own / "Font_Awesome_6_Free-Solid-900.otf"
    io.font_default = io.fonts.add_font_from_file_ttf(str(letters), TEXT)
    for path, size in ((icons, TEXT - 2), (other_scripts, TEXT)):
        if path:
            merged = imgui.ImFontConfig()
            merged.merge_mode = True
            io.fonts.add_font_from_file_ttf(str(path), size, merged)
    style = imgui.get_style()
    style.frame_rounding = style.popup_rounding = style.child_rounding = style.grab_rounding = GAP
    style.window_border_size, style.scrollbar_size = 0, 2.5 * GAP
    style.window_padding = ImVec2(2 * GAP, 2 * GAP)
    style.item_spacing = style.item_inner_spacing = ImVec2(GAP, GAP)
    style.frame_padding = ImVec2(1.5 * GAP, (ROW - TEXT) / 2)
    for colour, parts in (
        (PANEL, "window_bg"),
        (RAISED, "header popup_bg"),
        (FIELD, "frame_bg button scrollbar_grab separator"),
        (HOVERED, "frame_bg_hovered button_hovered header_hovered border"),
        (ACCENT, "frame_bg_active button_active header_active plot_histogram"),
        (FAINT, "text_disabled"),
        (_CLEAR, "modal_window_dim_bg menu_bar_bg scrollbar_bg"),
    ):
        for part in parts.split():
            style.set_color_(imgui.Col_[part].value, colour)
