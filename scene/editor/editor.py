"""Lays out the panels, and decides who gets each key and click."""

from pathlib import Path

from imgui_bundle import imgui

from scene.editor.panels.dialogs import Dialogs
from scene.model.picking import Point
from scene.model.video.alpha_layout import Rect
from scene.render.window.controls import Button, Stroke
from scene.render.window.window import Window

from .context import Context
from .panels import inspector, outliner, timeline, toolbar, widgets
from .ports import Documents, Transport, View
from .toolkit import Toolkit, panel
from .viewport import Viewport

SMALLEST_WINDOW = (1100, 640)
_TOP, _BOTTOM, _LEFT, _RIGHT = 38, 68, 230, 310


class Editor:
    def __init__(
        self,
        window: Window,
        documents: Documents,
        transport: Transport,
        view: View,
        font: Path | None,
    ) -> None:
        self.visible = self._has_begun = self._save_is_due = False
        self.dialogs = Dialogs(documents)
        self._window = window
        self._toolkit = Toolkit(window, font)
        context = self.context = Context(documents, transport)
        context.view = view
        self._viewport = Viewport(context)

    def show(self, visible: bool) -> None:
        self.visible = visible
        if not visible:
            self.dialogs.close()
            self.context.tool = None
        else:
            self._window.grow_to(SMALLEST_WINDOW)

    def picture_space(self) -> Rect:
        width, height = self._window.size
        return Rect(_LEFT, _TOP, max(width - _LEFT - _RIGHT, 16), max(height - _TOP - _BOTTOM, 16))

    @property
    def is_busy(self) -> bool:
        """Whether the panels have yet to act on input that they were given."""
        return self._toolkit.has_queued_input

    def begin(self, strokes: list[Stroke]) -> None:
        """Call once a tick, before any input is offered."""
        # A question can be asked with the panels away.
        self._has_begun, controls = self.visible or self.dialogs.is_open, self._window.controls
        self._toolkit.show(self._has_begun)
        if self._has_begun:
            self._toolkit.begin(strokes)
        if self.visible:
            self._viewport.move(controls.pointer, controls.held)
            if self.context.tool:
                self.context.tool.move(controls.pointer)

    def takes(self, button: Button, pointer: Point) -> bool:
        """Offers it a key or mouse button."""
        if not self._has_begun or not (self.visible or self.dialogs.is_open):
            return False
        tool = self.context.tool
        if (dragging := tool or self._viewport).is_dragging:
            if button.name == "mouse1" or (button.down and button.name in ("escape", "mouse3")):
                dragging.release(button)
            return True
        if not button.down:
            return False
        if self.dialogs.is_open:
            if button.name == "escape":
                self.dialogs.close()
            return True
        if button.is_mouse:
            if self._toolkit.io.want_capture_mouse:
                return True
            if button.name.startswith("mouse"):
                widgets.commit_pending()  # Now, while its object is still the selection.
            if tool and button.name == "mouse1":
                tool.press(pointer, button.held)
                return True
            return (
                button.name == "mouse1"
                and not button.held & {"alt", "shift"}
                and self._viewport.press(pointer)
            )
        if self._toolkit.io.want_text_input or imgui.is_any_item_active():
            self._save_is_due |= button.chord == "control+s"
            return True
        if tool and button.name == "escape":
            self.context.tool = None
            return True
        return False

    def ask_for_object(self) -> None:
        outliner.ask_for_object(self.context, self.dialogs)

    def finish_typing(self) -> None:
        if self._has_begun:
            widgets.commit_pending()

    def click(self, pointer: Point) -> None:
        self._viewport.click(pointer)

    def draw(self, view: View) -> None:
        self.context.view = view
        if not self._has_begun:
            return
        self._has_begun = False
        if self.visible:
            self._draw_panels()
        self.dialogs.draw()
        self._toolkit.end(takes_words=widgets.takes_words())

    def _draw_panels(self) -> None:
        context, (width, height) = self.context, self._window.size
        middle = height - _TOP - _BOTTOM
        (context.tool or self._viewport).draw(self._window.controls.pointer)
        with panel("toolbar", Rect(0, 0, width, _TOP)):
            toolbar.draw(context)
        with panel("outliner", Rect(0, _TOP, _LEFT, middle), scrolls=True):
            outliner.draw(context, self.dialogs)
        with panel("inspector", Rect(width - _RIGHT, _TOP, _RIGHT, middle), scrolls=True):
            inspector.draw(context)
        with panel("timeline", Rect(0, height - _BOTTOM, width, _BOTTOM)):
            timeline.draw(context)
        if widgets.drop_orphans():
            context.documents.preview(None)
        if self._save_is_due and not self.is_busy:
            self._commit_and_save()

    def _commit_and_save(self) -> None:
        self._save_is_due = self.context.was_refused = False
        widgets.commit_pending()
        if not self.context.was_refused:  # "Saved" would replace the reason.
            self.dialogs.save()
