"""The row of buttons along the top."""

from imgui_bundle import imgui

from scene.editor.context import Context
from scene.model.phone_frames import PHONE_FRAMES

from . import widgets

_OWN_FRAME = "scene's size"


def draw(context: Context) -> None:
    view = context.view
    for number, name in enumerate(("file", "handles", "view")):
        widgets.menu(view.menu(name), beside=number > 0)
        imgui.same_line()
        imgui.dummy((8, 1))
    imgui.same_line()
    imgui.set_next_item_width(175)
    widgets.dropdown(
        view.frame or _OWN_FRAME,
        [_OWN_FRAME, *PHONE_FRAMES],
        lambda name: view.set_frame(None if name == _OWN_FRAME else name),
    )
    if view.frame and widgets.button("Use as output size", beside=True):
        context.put(("output", "size"), view.frame)
        view.set_frame(None)
