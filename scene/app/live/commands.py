"""Every command of the window and the editor. The keys, the buttons and the help all come from here."""

from collections.abc import Callable
from operator import attrgetter
from typing import TYPE_CHECKING

from scene.app.load.books import trackable_pages
from scene.system.cache import model_files

from .command_table import Command
from .session import Session

if TYPE_CHECKING:
    from scene.editor.context import Context  # Dear ImGui takes a while to import.
    from scene.editor.picture.gizmo import Mode


def _toggle(
    name: str,
    keys: str,
    help: str,
    setting: str,
    menus: str = "",
    is_visible: Callable[[Session], bool] = lambda _: True,
) -> Command[Session]:
    """Returns a command that flips an attribute of the session. `setting` is its dotted name."""
    path, _, attribute = setting.rpartition(".")
    is_on = attrgetter(setting)

    def flip(session: Session) -> None:
        setattr(attrgetter(path)(session), attribute, not is_on(session))

    return Command(name, keys, help, flip, menus, None, is_on, is_visible)


def _handles(name: str, key: str, help: str, mode: "Mode") -> Command[Session]:
    """Returns a command that switches the gizmo to a mode."""
    return Command(
        name,
        key,
        help,
        lambda s: setattr(s.editing, "mode", mode),
        "handles",
        is_on=lambda s: s.editing.mode == mode,
        needs_editor=True,
    )


def _is_tracked(session: Session) -> bool:
    return session.open_scene.project.is_tracked


def _editing(
    name: str,
    keys: str,
    help: str,
    run: Callable[["Context"], object],
    menus: str = "",
    needs: int = 0,
) -> Command[Session]:
    """Returns a command on the editor's context, enabled once `needs` objects are selected."""
    return Command(
        name, keys, help, lambda s: run(s.editing), menus, needs_editor=True,
        is_enabled=lambda s: not needs or len(s.editing.items) >= needs,
    )  # fmt: skip


def _turning(name: str, keys: str, help: str, by: int) -> Command[Session]:
    return Command(
        name, keys, help, lambda s: s.pages.turn(by), "VIEW pages", repeats=True,
        is_visible=lambda s: len(s.open_scene.project.targets_by_anchor) > 1,
    )  # fmt: skip


def _aligning(name: str, axis: int, side: float) -> Command[Session]:
    return _editing(name, "", "line the selection up", lambda c: c.align(axis, side), "ARRANGE", 2)


def _adding(name: str, key: str) -> Command[Session]:
    return _editing(name, "", "add one", lambda c: c.add_plain(key), "ADD add")


# fmt: off
COMMANDS: tuple[Command[Session], ...] = (
    Command("New", "control+n", "the start screen", lambda s: s.file_menu().start_screen(), "FILE"),
    Command("Open", "control+o", "open a scene or a clip", lambda s: s.file_menu().open(), "FILE"),
    Command("Save", "control+s", "save", lambda s: s.save(), "FILE file", is_on=lambda s: s.open_scene.is_modified),
    Command("Save As", "control+shift+s", "save under another name",
            lambda s: s.show_editor(True).dialogs.save_as(), "FILE"),
    Command("Relink", "l", "find the missing files", lambda s: s.show_editor(True).dialogs.offer_relink(), "FILE file",
            is_on=lambda _: True, is_visible=lambda s: bool(s.open_scene.project.missing)),
    Command("Get the models", "", "for faces, hands and people", lambda s: s.people.get_models(), "FILE",
            is_visible=lambda _: not model_files.are_there()),
    Command("Collect", "", "copy the scene and its files into a folder or a .zip", lambda s: s.file_menu().collect(),
            "FILE"),
    Command("Render", "", "write a video or a picture", lambda s: s.file_menu().render(), "FILE"),
    Command("Export for the web", "", "write a WebAR site", lambda s: s.file_menu().export("web"), "FILE"),
    Command("Export for WeChat", "", "write a mini-program", lambda s: s.file_menu().export("xr-frame"), "FILE"),
    Command("Phone", "w", "show it on a phone, or stop", lambda s: s.phone.toggle(s.open_scene.project), "FILE output",
            is_on=lambda s: s.phone.is_on),
    Command("Record", "c", "record into out/", lambda s: s.capture.toggle_recording(), "FILE output",
            is_on=lambda s: s.capture.is_recording),
    _toggle("Screenshot", "p", "a screenshot into out/", "capture.wants_screenshot", "FILE"),
    Command("Quit", "q escape control+q", "quit", lambda s: s.quit(), "FILE"),

    Command("Undo", "control+z", "undo", lambda s: s.open_scene.undo(), "EDIT file", repeats=True,
            is_enabled=lambda s: s.open_scene.can_undo),
    Command("Redo", "control+shift+z control+y", "redo", lambda s: s.open_scene.redo(), "EDIT file", repeats=True,
            is_enabled=lambda s: s.open_scene.can_redo),
    _editing("Cut", "control+x", "cut objects or keyframes", lambda c: c.cut(), "EDIT context"),
    _editing("Copy", "control+c", "copy objects or keyframes", lambda c: c.copy(), "EDIT context"),
    _editing("Paste", "control+v", "paste objects, keyframes or files", lambda c: c.paste(), "EDIT context"),
    _editing("Duplicate", "shift+d", "duplicate", lambda c: c.duplicate(), "EDIT context selection", 1),
    _editing("Delete", "x delete backspace", "delete", lambda c: c.delete(), "EDIT context selection"),
    _editing("Select all", "control+a", "select every object", lambda c: c.select_all(), "EDIT"),
    _editing("Deselect", "escape", "select nothing", lambda c: c.select(), "EDIT"),
    _editing("Keyframe", "k", "a keyframe for the handles' value", lambda c: c.add_key(c.mode), "EDIT", 1),

    Command("Add file", "shift+a", "add a clip, picture, sound or model",
            lambda s: s.show_editor(True).ask_for_objects(), "ADD add", needs_editor=True),
    _adding("Text", "text"),
    _editing("Screen label", "", "add a text that stays on the screen", lambda c: c.add_label(), "ADD"),
    _adding("Plane", "plane"),
    _adding("Box", "box"),
    Command("Add a print", "", "the artwork of a poster, a card or a book's pages, as anchors",
            lambda s: s.show_editor(True).ask_for_prints(trackable_pages), "ADD anchors", needs_editor=True),
    _editing("Add a floor", "", "an anchor on the floor", lambda c: c.add_plane("floor"), "ADD anchors"),
    _editing("Add a wall", "", "an anchor on a wall", lambda c: c.add_plane("wall"), "ADD"),
    _editing("Add a face", "", "an anchor on a face", lambda c: c.add_anchor("face", {"face": "nose"}), "ADD"),
    _editing("Add a hand", "", "an anchor on a hand", lambda c: c.add_anchor("hand", {"hand": "palm"}), "ADD"),

    _editing("Group", "control+g", "put the selection into a group", lambda c: c.group(), "ARRANGE context", 1),
    _editing("Ungroup", "control+shift+g", "put a group's objects in its place", lambda c: c.ungroup(),
             "ARRANGE context", 1),
    _aligning("Align left", 0, 0),
    _aligning("Align centres", 0, 0.5),
    _aligning("Align right", 0, 1),
    _aligning("Align top", 1, 1),
    _aligning("Align middles", 1, 0.5),
    _aligning("Align bottom", 1, 0),
    _aligning("Align in depth", 2, 0.5),
    _editing("Distribute across", "", "leave even gaps", lambda c: c.distribute(0), "ARRANGE", 3),
    _editing("Distribute down", "", "leave even gaps", lambda c: c.distribute(1), "ARRANGE", 3),
    _editing("Distribute in depth", "", "leave even gaps", lambda c: c.distribute(2), "ARRANGE", 3),

    Command("Editor", "tab", "the editor", lambda s: s.show_editor(not s.is_editing), "VIEW"),
    Command("Home view", "0", "back to the scene's camera", lambda s: s.go_home(), "VIEW"),
    Command("Reframe", "", "have the simulator frame the design as it is now", lambda s: s.go_home(), "VIEW simulator",
            is_enabled=lambda s: s.open_scene.is_framing_held,
            is_visible=lambda s: bool(s.open_scene.project.scene.background.simulator)),
    Command("Frame selection", ".", "look closely at the selection", lambda s: s.frame_selection(), "VIEW context",
            needs_editor=True),
    _toggle("Grid", "", "the ground grid, which is never rendered", "editing.shows_grid", "VIEW"),
    _toggle("Freeze", "f", "freeze the camera picture", "step.backdrop.frozen", "VIEW view", is_visible=_is_tracked),
    Command("Free view", "t", "free view of a tracked scene",
            lambda s: s.set_modes(free_view=not s.view_modes.free_view), "VIEW view",
            is_on=lambda s: s.view_modes.free_view, is_visible=_is_tracked),
    _turning("Previous page", "page_up [", "a book's previous page", -1),
    _turning("Next page", "page_down ]", "a book's next page", 1),
    Command("Background", "b", "dark, light or checkered background",
            lambda s: s.set_modes(background=s.view_modes.next_background(s.open_scene.project)), "VIEW"),
    Command("Matte", "m", "the matte alone", lambda s: s.set_modes(matte=not s.view_modes.matte, raw=False), "VIEW",
            is_on=lambda s: s.view_modes.matte),
    Command("Raw", "v", "the raw video frame", lambda s: s.set_modes(raw=not s.view_modes.raw, matte=False), "VIEW",
            is_on=lambda s: s.view_modes.raw),
    Command("Frame", "o", "phone frames", lambda s: s.set_modes(phone_frame=s.view_modes.next_phone_frame())),
    _toggle("Overlay", "d", "the tracking overlay", "step.debug", "VIEW"),
    _toggle("Readout", "i", "the speed readout", "stats.is_shown", "VIEW"),
    _toggle("Mute", "u", "mute", "audio.muted", "VIEW"),
    _toggle("Help", "h f1", "this help", "hud.shows_help", "VIEW"),

    Command("Restart", "home", "go back to the start", lambda s: s.clock.seek(0), "transport"),
    Command("Back", "arrow_left", "one frame back", lambda s: s.step_frames(-1), "transport", repeats=True),
    Command("Play", "space", "pause or play", lambda s: s.clock.toggle(), "transport",
            lambda s: "Pause###play" if s.clock.playing else "Play###play"),
    Command("On", "arrow_right", "one frame on", lambda s: s.step_frames(1), "transport", repeats=True),

    _toggle("Select", "", "drag a box round objects, as holding Ctrl does", "editing.selects_by_box", "handles"),
    _handles("Move", "g", "the handles that move", "position"),
    _handles("Rotate", "r", "the handles that rotate", "rotation"),
    _handles("Scale", "s", "the handles that scale", "scale"),
    _toggle("Own axes", "", "turn about the object's own axes, not its anchor's", "editing.uses_own_axes", "handles"),
    _toggle("Snap", "", "snap, as holding Ctrl does", "editing.snap", "handles"),
)
# fmt: on
