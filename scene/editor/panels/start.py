"""The start screen."""

from collections.abc import Callable

from imgui_bundle import ImVec2, imgui

from scene.editor import theme
from scene.editor.ports import StartScreen
from scene.editor.words import tr

from . import widgets

_TITLES = {
    "empty": "Empty scene",
    "business-card": "Business card",
    "poster": "Poster",
    "stamp-hunt": "Stamp hunt",
    "floor": "Figure on a floor",
    "webcam": "You in a webcam",
}
_CARD = ImVec2(164, 120)


def draw(start: StartScreen, back: Callable[[], object] | None) -> None:
    """Draws the start screen. `back` returns to the open scene, if there is one."""
    cards = {"empty": start.empty, **start.templates}
    width = len(cards) * (_CARD.x + 3 * theme.GAP) - 3 * theme.GAP
    room = imgui.get_content_region_avail()
    imgui.set_cursor_pos((max((room.x - width) / 2, 0), max((room.y - 480) / 2, 0)))
    imgui.begin_child("start", (width, 0))
    imgui.push_font(None, theme.HEADING)
    imgui.text_unformatted("alphastage")
    imgui.pop_font()
    widgets.note(
        tr("Place transparent video on cards, posters and floors, and take it to a phone.")
    )
    _heading("Start")
    for number, (name, run) in enumerate(cards.items()):
        if number:
            imgui.same_line(0, 3 * theme.GAP)
        if _card(_TITLES.get(name, name), theme.ICONS.get(name, "")):
            run()
    imgui.dummy((0, 2 * theme.GAP))
    if widgets.button("Open a scene or a clip"):
        start.open()
    if back and widgets.button("Back to the scene", beside=True):
        back()
    if start.recent:
        _heading("Recent")
    for number, (path, run) in enumerate(start.recent.items()):
        if widgets.entry(number, path.name):
            run()
        imgui.same_line(0, 3 * theme.GAP)
        imgui.push_style_color(imgui.Col_.text.value, theme.FAINT)
        imgui.text_unformatted(str(path.parent))
        imgui.pop_style_color()
    imgui.end_child()


def _heading(words: str) -> None:
    imgui.dummy((0, 5 * theme.GAP))
    imgui.separator_text(tr(words))


def _card(title: str, icon: str) -> bool:
    """Draws a template's card, and returns whether it was clicked."""
    corner, canvas = imgui.get_cursor_screen_pos(), imgui.get_window_draw_list()
    clicked = imgui.invisible_button(title, _CARD)
    widgets.fill_item(theme.HOVERED if imgui.is_item_hovered() else theme.FIELD, 2 * theme.GAP)
    for text, size, down in ((icon, 1.75 * theme.HEADING, 0.4), (tr(title), theme.TEXT, 0.8)):
        imgui.push_font(None, size)
        middle = corner + ImVec2(_CARD.x / 2, _CARD.y * down)
        canvas.add_text(middle - imgui.calc_text_size(text) * 0.5, 0xFFF0E8E4, text)
        imgui.pop_font()
    return clicked
