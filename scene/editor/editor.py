"""Lays out the panels, and decides who gets each key and click."""

import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from imgui_bundle import imgui

from scene.editor.panels.dialogs import Dialogs
from scene.model.errors import InputError
from scene.model.geometry.transforms import QUAD_CORNERS, Viewpoint
from scene.model.picking import Point
from scene.model.schema.objects import PAGED_SUFFIXES
from scene.model.video.alpha_layout import Rect
from scene.render.window.controls import Button, InputEvent
from scene.render.window.window import Window

from . import theme
from .context import Context
from .edits import books
from .imgui_backend import ImGuiBackend, panel
from .panels import inspector, settings, start, toolbar, widgets
from .panels.outliner import Outliner
from .panels.timeline import Timeline
from .picture.mask_tool import MaskTool
from .picture.surface_tool import SurfaceTool
from .picture.viewport import Viewport
from .ports import Documents, StartScreen, Transport, View
from .splitters import TOP, Splitters

_IDLE_AFTER_SECONDS, _IDLE_REDRAW_SECONDS = 0.6, 0.06
SMALLEST_WINDOW = (1100, 640)


class Editor:
    """The panels, dialogs and gizmos. Each tick calls `begin`, `handle_button` and then `draw`."""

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
        self._backend = ImGuiBackend(window, font)
        context = self.context = Context(documents, transport, self.dialogs)
        context.view = view
        self.start: StartScreen | None = None  # set while the start screen shows
        self._viewport = Viewport(context)
        self._picture_tool: SurfaceTool | MaskTool | None = None
        self._outliner, self._timeline = Outliner(context), Timeline(context)
        self._splitters = Splitters()
        self._pointer: Point = (0, 0)
        self._touched_at = self._drawn_at = time.monotonic()
        self._is_idle = False
        self._shown: object = None
        self._has_a_menu_open = self._closes_menus = False

    def use(self, documents: Documents) -> None:
        """Switches to another scene that has been opened."""
        self.start = None
        self.context.use(documents)
        self.dialogs.use(documents)

    def show(self, visible: bool) -> None:
        self.visible = visible
        if not visible:
            self.dialogs.close()
            self.context.tool = self.start = None
        else:
            self._window.grow_to(SMALLEST_WINDOW)

    def picture_space(self) -> Rect:
        """Returns the part of the window that the panels leave for the picture."""
        return self._splitters.middle(self._window.size)

    @property
    def is_busy(self) -> bool:
        """Whether the panels have yet to act on input that they were given."""
        return self._backend.has_queued_input

    def begin(self, events: list[InputEvent]) -> None:
        """Starts a frame of the panels with this tick's input. Call it before `handle_button`."""
        # A question can be asked with the panels away.
        self._has_begun, controls = self.visible or self.dialogs.is_open, self._window.controls
        self._backend.show(self._has_begun)
        now = time.monotonic()
        if events or self.is_busy or controls.held or self._pointer != controls.pointer:
            self._pointer, self._touched_at = controls.pointer, now
        self._is_idle = now - self._touched_at > _IDLE_AFTER_SECONDS
        if self._has_begun and not self._is_idle:
            self._backend.begin(events)
        if self.visible:
            self.context.follow_text()
            self._viewport.move(controls.pointer, controls.held)
            if (tool := self._tool()) and tool.has_a_subject:
                tool.move(controls.pointer)
            else:
                self.context.tool = None

    def handle_button(self, button: Button, pointer: Point) -> bool:
        """Offers the editor a key or mouse button, and returns whether the editor consumed it."""
        if not self._has_begun or not (self.visible or self.dialogs.is_open):
            return False
        tool = self._tool()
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
        if self.start:
            if button.name == "escape" and self.context.view.project.document.root is not None:
                self.start = None
            return button.chord not in ("control+o", "control+q", "q")
        if self._has_a_menu_open and not button.is_mouse and button.chord != "control+s":
            self._closes_menus = button.name == "escape"
            return True  # Typing that missed its field must not fire hotkeys.
        if button.is_mouse:
            if self._backend.io.want_capture_mouse:
                return True
            if button.name.startswith("mouse"):
                widgets.commit_pending()  # The click may select another object.
            if tool and button.name == "mouse1":
                tool.press(pointer, button.held)
                return True
            if isinstance(tool, MaskTool):
                return tool.handle_button(button, pointer)
            return (
                button.name == "mouse1"
                and not button.held & {"alt", "shift"}
                and self._viewport.press(pointer, button.held)
            )
        if self._backend.io.want_text_input or imgui.is_any_item_active():
            self._save_is_due |= button.chord == "control+s"
            return True
        if tool and button.name == "escape":
            self.context.tool = None
            return True
        return isinstance(tool, MaskTool) and tool.handle_button(button, pointer)

    def ask_for_objects(self) -> None:
        title = "Add a clip, picture, sound or model"
        self.dialogs.ask_for_files(title, inspector.ANY_OBJECT, self.context.add_files)

    def ask_for_prints(self, pages_of: Callable[[Path], Mapping[int, float]]) -> None:
        """Adds pictures as prints. `pages_of` gives the widths of a PDF's pages, by their numbers."""
        context = self.context

        def add(prints: Sequence[books.NewPrint]) -> None:
            change, name = books.added(context.project, prints, context.items)
            context.edit(change, ("anchors", name))

        def chosen(paths: list[Path]) -> None:
            files = [books.NewPrint(path) for path in books.in_order(paths)]
            try:
                is_paged = len(paths) == 1 and paths[0].suffix.lower() in PAGED_SUFFIXES
                widths = pages_of(paths[0]) if is_paged else {}
            except InputError as error:
                context.documents.say(str(error))
                return
            pages = [books.NewPrint(paths[0], page, width) for page, width in widths.items()]
            if len(pages) > 1:
                self.dialogs.offer_pages(len(pages), partial(add, pages), partial(add, files))
            else:
                add(files)

        self.dialogs.ask_for_files("Choose the artwork that was printed", settings.PRINTS, chosen)

    def framing(self) -> Viewpoint:
        """Returns the view from the same side that just holds the selection, or else everything."""
        context, view = self.context, self.context.view
        drawn = [
            at
            for at, item in enumerate(view.project.items)
            if item.visual and not (item.screen or view.is_shut(item.anchor))
        ]
        selected = sorted({*context.selected_visuals(view.project)} & {*drawn})
        corners = (view.scene_state.shapes[selected or drawn] @ QUAD_CORNERS.T)[:, :3]
        return view.viewpoint.holding(corners.swapaxes(1, 2).reshape(-1, 3))

    def finish_typing(self) -> None:
        """Commits a field that is being typed in."""
        if self._has_begun:
            widgets.commit_pending()

    def click(self, button: Button, pointer: Point) -> None:
        """Handles a click in the picture that was not a drag: it selects, or opens the context menu."""
        context = self.context
        if button.name == "mouse3":
            self._outliner.wants_menu = True
        selected = context.selected_visuals(context.view.project)
        if button.name == "mouse1" or self._viewport.picked(pointer) not in selected:
            self._viewport.click(pointer, button.held)

    def draw(self, view: View) -> bool:
        """Builds the panels if they may have changed, and returns whether it did."""
        self.context.view = view
        self._window.set_border(theme.PANEL if self.visible else None, self.picture_space())
        if not self._has_begun:
            return False
        self._has_begun = False
        # Left alone, the panels change only with the frame, and ticks come twice as often.
        frame = int(view.time * view.project.fps)
        tracked = view.tracking and view.tracking.tracked
        shown = view.project, frame, id(tracked), self._window.size, view.page
        if self._is_idle:
            if shown == self._shown and time.monotonic() - self._drawn_at < _IDLE_REDRAW_SECONDS:
                return False
            self._backend.begin([])
        self._shown, self._drawn_at = shown, time.monotonic()
        self.context.follow_text()
        if self.start:
            with panel("start", Rect(0, 0, *self._window.size), covers=True):
                back = partial(setattr, self, "start", None)
                start.draw(self.start, None if view.project.document.root is None else back)
        elif self.visible:
            self._draw_panels()
        self.dialogs.draw()
        self._backend.end(is_typing_text=widgets.is_typing_text())
        return True

    def _tool(self) -> SurfaceTool | MaskTool | None:
        """Returns the picture's tool if one is chosen. Each press of a tool's button starts it afresh."""
        choice = self.context.tool
        if not (self._picture_tool and self._picture_tool.choice is choice):
            kind = MaskTool if choice and choice.task == "mask" else SurfaceTool
            self._picture_tool = kind(self.context, choice) if choice else None
        return self._picture_tool

    def _draw_panels(self) -> None:
        context, (width, height) = self.context, self._window.size
        space = self.picture_space()
        right, bottom = space.x + space.width, space.y + space.height
        if not (self.dialogs.is_open or context.view.shows_help):
            canvas = imgui.get_background_draw_list()
            canvas.push_clip_rect((space.x, space.y), (right, bottom))
            (self._tool() or self._viewport).draw(self._window.controls.pointer)
            canvas.pop_clip_rect()
        with panel("toolbar", Rect(0, 0, width, TOP)):
            toolbar.draw(context)
        with panel("outliner", Rect(0, TOP, space.x, space.height)):
            self._outliner.draw()
            self._context_menu()
        with panel("inspector", Rect(right, TOP, width - right, height - TOP), scrolls=True):
            if context.anchor:
                settings.draw_anchor(context, self.dialogs, context.anchor)
            elif context.item:
                inspector.draw(context, self.dialogs)
            else:
                settings.draw_scene(context, self.dialogs)
        with panel("timeline", Rect(0, bottom, right, height - bottom)):
            items = [row.item for row in self._outliner.rows if row.item]
            self._timeline.draw(items, space.x - 2 * theme.GAP)
        self._splitters.draw(self._window.size)
        if self._closes_menus and self._has_a_menu_open:
            imgui.internal.close_popups_except_modals()
        self._closes_menus = False
        self._has_a_menu_open = imgui.is_popup_open("", imgui.PopupFlags_.any_popup.value)
        if widgets.drop_orphans():
            context.documents.preview(None)
        if self._save_is_due and not self.is_busy:
            self._commit_and_save()

    def _context_menu(self) -> None:
        if self._outliner.wants_menu:
            self._outliner.wants_menu = False
            imgui.open_popup("context")
        if imgui.begin_popup("context"):
            widgets.menu_items(self.context.view.menu("context"))
            imgui.end_popup()

    def _commit_and_save(self) -> None:
        self._save_is_due = self.context.was_refused = False
        widgets.commit_pending()
        if not self.context.was_refused:  # "Saved" would replace the reason.
            self.dialogs.save()
