"""Every command of the window and the editor. The keys, the buttons and the help all come from here."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING

from scene.editor.ports import Offer
from scene.render.window.controls import Button

if TYPE_CHECKING:
    from scene.editor.gizmo import Mode

    from .session import Session

_KEY_NAMES = {"control": "Ctrl", "arrow_left": "Left", "arrow_right": "Right", "escape": "Esc"}
_MOUSE_HELP = [
    ("drag", "orbit (right button or Shift: pan; wheel: zoom)"),
    ("click", "tap an object (in the editor: select; Alt: tap)"),
]


@dataclass(frozen=True)
class Command:
    """With a `menu`, it has a button there, which reads `label`, or else its name."""

    name: str
    keys: str  # chords as Panda3D names them, apart by spaces
    help: str
    run: Callable[["Session"], object]
    menu: str = ""
    label: Callable[["Session"], str] | None = None
    is_on: Callable[["Session"], bool] = lambda _: False
    is_offered: Callable[["Session"], bool] = lambda _: True
    needs_editor: bool = False
    repeats: bool = False

    @property
    def shortcuts(self) -> list[str]:
        return [
            "+".join(_KEY_NAMES.get(key, key.capitalize()) for key in chord.split("+"))
            for chord in self.keys.split()
        ]


def _switch(
    name: str,
    keys: str,
    help: str,
    setting: str,
    menu: str = "",
    is_offered: Callable[["Session"], bool] = lambda _: True,
) -> Command:
    """Turns an attribute of the session on and off. `setting` is its dotted name."""
    path, _, attribute = setting.rpartition(".")
    is_on = attrgetter(setting)

    def flip(session: "Session") -> None:
        setattr(attrgetter(path)(session), attribute, not is_on(session))

    return Command(name, keys, help, flip, menu, None, is_on, is_offered)


def _handles(name: str, key: str, mode: "Mode") -> Command:
    return Command(
        name,
        key,
        f"the handles that {name.lower()}",
        lambda s: setattr(s.editing, "mode", mode),
        "handles",
        is_on=lambda s: s.editing.mode == mode,
        needs_editor=True,
    )


def _is_tracked(session: "Session") -> bool:
    return session.open_scene.project.is_tracked


# fmt: off
COMMANDS = (
    Command("Editor", "tab", "the editor", lambda s: s.show_editor(not s.is_editing)),
    Command("Home view", "0", "back to the scene's camera", lambda s: s.navigation.reset()),
    Command("Restart", "home", "restart", lambda s: s.clock.seek(0), "transport", lambda _: "|<"),
    Command("Back", "arrow_left", "one frame back", lambda s: s.step_frames(-1), "transport",
            lambda _: "<", repeats=True),
    Command("Play", "space", "pause or play", lambda s: s.clock.toggle(), "transport",
            lambda s: "Pause###play" if s.clock.playing else "Play###play"),
    Command("On", "arrow_right", "one frame on", lambda s: s.step_frames(1), "transport",
            lambda _: ">", repeats=True),
    Command("Background", "b", "dark, light or checkered background",
            lambda s: s.look(background=s.view_modes.next_background(s.open_scene.project))),
    Command("Matte", "m", "the matte alone", lambda s: s.look(matte=not s.view_modes.matte, raw=False)),
    Command("Raw", "v", "the raw video frame", lambda s: s.look(raw=not s.view_modes.raw, matte=False)),
    Command("Frame", "o", "phone frames", lambda s: s.look(frame=s.view_modes.next_frame())),
    Command("Record", "c", "record into out/", lambda s: s.capture.toggle_recording(), "view",
            is_on=lambda s: s.capture.is_recording),
    Command("Phone", "w", "show it on a phone, or stop", lambda s: s.phone.toggle(s.open_scene.project), "view",
            is_on=lambda s: s.phone.is_on),
    _switch("Screenshot", "p", "a screenshot into out/", "capture.wants_screenshot"),
    _switch("Freeze", "f", "freeze the camera picture", "step.backdrop.frozen", "view", is_offered=_is_tracked),
    Command("Free view", "t", "free view of a tracked scene",
            lambda s: s.look(free_view=not s.view_modes.free_view), "view",
            is_on=lambda s: s.view_modes.free_view, is_offered=_is_tracked),
    _switch("Overlay", "d", "the tracking overlay", "step.debug"),
    _switch("Readout", "i", "the speed readout", "stats.is_shown"),
    _switch("Mute", "u", "mute", "audio.muted"),
    Command("Save", "control+s", "save", lambda s: s.save(), "file", is_on=lambda s: s.open_scene.is_modified),
    Command("Undo", "control+z", "undo", lambda s: s.open_scene.undo(), "file", repeats=True),
    Command("Redo", "control+shift+z control+y", "redo", lambda s: s.open_scene.redo(), "file", repeats=True),
    Command("Relink", "l", "find the missing files", lambda s: s.show_editor(True).dialogs.offer_relink(), "file",
            is_on=lambda _: True, is_offered=lambda s: bool(s.open_scene.project.missing)),
    _switch("Help", "h f1", "this help", "hud.shows_help"),
    Command("Quit", "q escape control+q", "quit", lambda s: s.quit()),
    _handles("Move", "g", "position"),
    _handles("Rotate", "r", "rotation"),
    _handles("Scale", "s", "scale"),
    _switch("Snap", "", "snap, as holding Ctrl does", "editing.snap", "handles"),
    Command("Keyframe", "k", "a keyframe for the handles' value",
            lambda s: s.editing.add_key(s.editing.mode), needs_editor=True),
    Command("Add file", "shift+a", "add a clip, picture or model",
            lambda s: s.show_editor(True).ask_for_object(), "add", needs_editor=True),
    Command("Duplicate", "shift+d", "duplicate", lambda s: s.editing.duplicate(), "selection", needs_editor=True),
    Command("Delete", "x delete", "delete", lambda s: s.editing.delete(), "selection", needs_editor=True),
    Command("Deselect", "escape", "select nothing", lambda s: s.editing.select(), needs_editor=True),
)
# fmt: on


def by_key(*, is_editing: bool) -> dict[str, Command]:
    """In the editor, its own commands take a key over."""
    usable = [each for each in COMMANDS if is_editing or not each.needs_editor]
    usable.sort(key=lambda each: each.needs_editor)
    return {chord: each for each in usable for chord in each.keys.split()}


def command_for(button: Button, *, is_editing: bool) -> Command | None:
    command = by_key(is_editing=is_editing).get(button.chord) if button.down else None
    return command if command and (command.repeats or not button.repeat) else None


def help_rows(*, is_editing: bool) -> list[tuple[str, str]]:
    bound = set(by_key(is_editing=is_editing).values())
    return _MOUSE_HELP + [(each.shortcuts[0], each.help) for each in COMMANDS if each in bound]


def offers(session: "Session", menu: str) -> list[Offer]:
    return [
        Offer(
            each.label(session) if each.label else each.name,
            each.help[0].upper()
            + each.help[1:]
            + f" ({' or '.join(each.shortcuts)})" * bool(each.keys),
            each.is_on(session),
            partial(each.run, session),
        )
        for each in COMMANDS
        if each.menu == menu and each.is_offered(session)
    ]
