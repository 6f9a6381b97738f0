"""The menus and the tools along the top, and the progress of long work."""

from imgui_bundle import imgui

from scene.editor import theme
from scene.editor.context import Context
from scene.editor.words import tr
from scene.model.phone_frames import PHONE_FRAMES

from . import widgets

MENUS = ("File", "Edit", "Add", "Arrange", "View")
_OWN_FRAME = "scene's size"


def draw(context: Context) -> None:
    view = context.view
    _menus(context)
    for name in ("file", "handles", "view", "output"):
        if items := view.menu(name):
            widgets.buttons(items, beside=True)
            imgui.same_line()
            imgui.dummy((2 * theme.GAP, 0))
    imgui.same_line()
    if job := view.job:
        imgui.progress_bar(
            job.fraction, (190, 0), f"{tr(job.step or job.title)} {job.fraction:.0%}"
        )
        if widgets.button("Stop", beside=True):
            job.cancel()
        return
    imgui.set_next_item_width(160)
    widgets.dropdown(
        view.phone_frame or _OWN_FRAME,
        [_OWN_FRAME, *PHONE_FRAMES],
        lambda name: view.set_phone_frame(None if name == _OWN_FRAME else name),
    )
    if view.phone_frame and widgets.button("Use as output size", beside=True):
        context.put(("output", "size"), view.phone_frame)
        view.set_phone_frame(None)


def _menus(context: Context) -> None:
    width = sum(imgui.calc_text_size(tr(name)).x + 6 * theme.GAP for name in MENUS) + 3 * theme.GAP
    imgui.begin_child("menus", (width, theme.ROW), 0, imgui.WindowFlags_.menu_bar.value)
    imgui.push_style_var(imgui.StyleVar_.item_spacing.value, (3 * theme.GAP, 1.5 * theme.GAP))
    if imgui.begin_menu_bar():
        for name in MENUS:
            if widgets.menu_title(name):
                widgets.menu_items(context.view.menu(name.upper()))
                imgui.end_menu()
        imgui.end_menu_bar()
    imgui.pop_style_var()
    imgui.end_child()
