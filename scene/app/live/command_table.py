"""What a command of the window is, and how keys, menus and the help look commands up."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

from scene.editor.ports import MenuItem
from scene.editor.words import tr
from scene.render.window.controls import Button

_T = TypeVar("_T", contravariant=True)

_KEY_NAMES = {"control": "Ctrl", "arrow_left": "Left", "arrow_right": "Right", "escape": "Esc"}
_KEY_NAMES |= {"page_up": "Page Up", "page_down": "Page Down"}
_MOUSE_HELP = [
    ("drag", "orbit (right button or Shift: pan; wheel: zoom)"),
    ("click", "tap an object (in the editor: select; Shift: add; Alt: tap)"),
]


@dataclass(frozen=True)
class Command(Generic[_T]):
    """An action with its keys and menu entries. Each function is given the object to act on."""

    name: str
    keys: str  # chords as Panda3D names them, separated by spaces
    help: str
    run: Callable[[_T], object]
    menus: str = ""  # names separated by spaces, in capitals for the menu bar
    label: Callable[[_T], str] | None = None  # the text to show in place of the name
    is_on: Callable[[_T], bool] = lambda _: False
    is_visible: Callable[[_T], bool] = lambda _: True
    needs_editor: bool = False
    repeats: bool = False  # whether a held key runs the command again
    is_enabled: Callable[[_T], bool] = lambda _: True

    @property
    def shortcuts(self) -> list[str]:
        """The keys as the user reads them, such as Ctrl+Z."""
        return [
            "+".join(_KEY_NAMES.get(key, key.capitalize()) for key in chord.split("+"))
            for chord in self.keys.split()
        ]


class CommandTable(Generic[_T]):
    """Commands, with the object that they act on."""

    def __init__(self, commands: Sequence[Command[_T]], subject: _T) -> None:
        self._commands, self._subject = commands, subject

    def press(self, button: Button, *, is_editing: bool) -> None:
        """Runs the command that a key is bound to, if any."""
        command = self._by_chord(is_editing).get(button.chord) if button.down else None
        if command and (command.repeats or not button.repeat):
            command.run(self._subject)

    def help_rows(self, *, is_editing: bool) -> list[tuple[str, str]]:
        """Returns the keys and the description on each line of the help, translated."""
        bound = set(self._by_chord(is_editing).values())
        rows = [(each.shortcuts[0], each.help) for each in self._commands if each in bound]
        return [(tr(keys), tr(text)) for keys, text in _MOUSE_HELP + rows]

    def menu(self, name: str) -> list[MenuItem]:
        """Returns the current entries of a menu or of a row of buttons."""
        return [
            MenuItem(
                each.label(self._subject) if each.label else each.name,
                each.help,
                " / ".join(each.shortcuts[:1]),
                each.is_on(self._subject),
                partial(each.run, self._subject),
                each.is_enabled(self._subject),
            )
            for each in self._commands
            if name in each.menus.split() and each.is_visible(self._subject)
        ]

    def _by_chord(self, is_editing: bool) -> dict[str, Command[_T]]:
        """Maps each chord to its command. While the editor is open, its commands win a shared key."""
        usable = [each for each in self._commands if is_editing or not each.needs_editor]
        usable.sort(key=lambda each: each.needs_editor)
        return {chord: each for each in usable for chord in each.keys.split()}
