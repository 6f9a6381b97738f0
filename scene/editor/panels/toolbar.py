"""The row of buttons along the top."""

from imgui_bundle import imgui

from scene.editor import changes
from scene.editor.context import Context
from scene.editor.gizmo import Mode
from scene.model.phone_frames import PHONE_FRAMES

from . import widgets
from .dialogs import Dialogs

_OWN_FRAME = "scene's size"
_MODES: tuple[tuple[Mode, str, str], ...] = (
    ("position", "Move", "G"),
    ("rotation", "Rotate", "R"),
    ("scale", "Scale", "S"),
)


def draw(context: Context, dialogs: Dialogs) -> None:
    documents, view = context.documents, context.view
    if widgets.button("Save", "Ctrl+S", active=documents.is_modified):
        dialogs.save()
    if widgets.button("Undo", "Ctrl+Z", beside=True):
        documents.undo()
    if widgets.button("Redo", "Ctrl+Shift+Z", beside=True):
        documents.redo()
    _gap()
    for mode, label, key in _MODES:
        if widgets.button(label, key, active=context.mode == mode, beside=True):
            context.mode = mode
    if widgets.button("Snap", "Or hold Ctrl while dragging", active=context.snap, beside=True):
        context.snap = not context.snap
    _gap()
    for label, switch in view.switches.items():
        if widgets.button(label, active=switch.is_on, beside=True):
            switch.toggle()
    _gap()
    imgui.same_line()
    imgui.set_next_item_width(175)
    widgets.dropdown(
        view.frame or _OWN_FRAME,
        [_OWN_FRAME, *PHONE_FRAMES],
        lambda name: view.set_frame(None if name == _OWN_FRAME else name),
    )
    if view.frame and widgets.button("Use as output size", beside=True):
        context.edit(changes.setting(("output", "size"), view.frame))
        view.set_frame(None)


def _gap() -> None:
    imgui.same_line()
    imgui.dummy((8, 1))
