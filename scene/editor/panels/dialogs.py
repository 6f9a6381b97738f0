"""The questions that the editor asks: which file, where a missing one is, where to save, and whose changes to keep."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from imgui_bundle import imgui

from scene.editor.edits import changes
from scene.editor.ports import Documents
from scene.editor.words import tr
from scene.model.schema import SceneObject
from scene.model.source.paths import written_path

from . import system_dialogs, widgets
from .system_dialogs import SystemDialog

_POPUP = "question"
_MAX_LISTED = 500
_Choices = Mapping[str, Callable[[], object]]  # what each button does, by its label
_Chosen = Callable[[list[Path]], object]


class Dialogs:
    """The editor's modal dialog, of which one is open at a time. Answers go to callbacks."""

    def __init__(self, documents: Documents) -> None:
        self._system: SystemDialog | None = None
        self._body: Callable[[], None] | None = None
        self._title = ""
        self._typed = ""
        self._is_new = False
        self.use(documents)

    def use(self, documents: Documents) -> None:
        self._documents = documents
        self._folder = documents.project.document.path.absolute().parent
        self._conflict_seen = False

    @property
    def is_open(self) -> bool:
        return self._body is not None

    def close(self) -> None:
        if self._system:
            self._system.close()
        self._body = self._system = None

    @property
    def _typed_path(self) -> Path:
        return Path(self._typed.strip().strip('"')).expanduser()

    def tell(self, text: str) -> None:
        """Shows a message with an OK button."""
        self._ask(text, {}, "OK")

    def ask_for_name(
        self, title: str, name: str, suffixes: tuple[str, ...], chosen: Callable[[Path], object]
    ) -> None:
        """Asks for a path to write, and asks again before an existing file is replaced."""
        path = self._documents.project.document.path.absolute().parent / name

        def body() -> None:
            widgets.note(str(path.parent))
            if (self._field("") | widgets.button("OK###confirm")) and self._typed.strip():
                answer(Path(os.path.normpath(path.parent / self._typed_path)), was_asked=False)
                return
            imgui.same_line()
            self._buttons({})

        def answer(new: Path, *, was_asked: bool = True) -> None:
            if suffixes and new.suffix.lower() not in suffixes:
                new, was_asked = new.with_name(new.name + suffixes[0]), False
            self.close()
            if new.is_file() and not was_asked:
                self._ask(
                    f"{new.name}\n{tr('It is there already.')}",
                    {"Replace it": partial(chosen, new)},
                )
            else:
                chosen(new)

        if system_dialogs.are_available():
            dialog = SystemDialog(tr(title), path.parent, suffixes, path.name)
            self._wait_for(dialog, title, lambda paths: answer(paths[0]))
        else:
            self._open(title, body)
            self._typed = path.name

    def _wait_for(self, dialog: SystemDialog, title: str, chosen: _Chosen) -> None:
        """Shows a Cancel button until the system's dialog gives its answer."""

        def body() -> None:
            if (paths := dialog.answer()) is None:
                self._buttons({})
                return
            self.close()
            if paths:
                self._folder = paths[0].parent
                chosen(paths)

        self._open(title, body)
        self._system = dialog

    def ask_for_file(
        self,
        title: str,
        suffixes: tuple[str, ...],
        chosen: Callable[[Path], object],
        *,
        or_folder: bool = False,
    ) -> None:
        """Asks for an existing file. With `or_folder`, the built-in dialog also accepts a folder."""
        whole = {"It is in this folder": lambda: chosen(self._folder)} if or_folder else {}
        self._browse(title, suffixes, lambda paths: chosen(paths[0]), whole)

    def ask_for_files(self, title: str, suffixes: tuple[str, ...], chosen: _Chosen) -> None:
        """Asks for one or more existing files. The built-in dialog gives one, or all in a folder."""

        def take_all() -> None:
            if paths := [path for _, path in _listing(self._folder, suffixes) if path.is_file()]:
                chosen(paths)

        self._browse(title, suffixes, chosen, {"All in this folder": take_all}, takes_many=True)

    def _browse(
        self,
        title: str,
        suffixes: tuple[str, ...],
        chosen: _Chosen,
        choices: _Choices,
        *,
        takes_many: bool = False,
    ) -> None:
        """Opens the system's file dialog, or else the built-in one with these further buttons."""

        def go(path: Path) -> None:
            self._typed = ""
            if path.is_dir():
                self._folder, self._is_new = path.resolve(), True
            else:
                self.close()
                chosen([path])

        def body() -> None:
            imgui.text_unformatted(str(self._folder))
            is_entered = self._field(tr("Type a path and press Enter, or choose below"))
            if is_entered and self._typed.strip():
                go(self._folder / self._typed_path)
            imgui.begin_child("files", (520, 260), imgui.ChildFlags_.borders.value)
            for number, (label, path) in enumerate(_listing(self._folder, suffixes)):
                if widgets.entry(number, label, closes=False):
                    go(path)
            imgui.end_child()
            self._buttons(choices)

        if system_dialogs.are_available():
            dialog = SystemDialog(tr(title), self._folder, suffixes, takes_many=takes_many)
            self._wait_for(dialog, title, chosen)
        else:
            self._open(title, body)

    def offer_relink(self) -> None:
        """Lists the missing files for as long as there are any."""
        documents = self._documents

        def ask(missing: Path) -> None:
            def relink(chosen: Path) -> None:
                documents.relink(missing, chosen)
                if documents.project.missing:
                    self.offer_relink()

            # The file may have been made again in another format.
            kinds = [kind.suffixes for kind in SceneObject.kinds.values()]
            own = missing.suffix.lower()
            alike = [each for kind in kinds if own in kind or not own for each in kind]
            self.ask_for_file(f"Where is {missing.name}?", (own, *alike), relink, or_folder=True)

        def body() -> None:
            missing, folder = documents.project.missing, documents.project.document.path.parent
            if not missing:
                imgui.text_unformatted(tr("No file is missing now."))
            height = min(len(missing) + 1, 12) * imgui.get_text_line_height_with_spacing() + 8
            imgui.begin_child("missing", (520, height), imgui.ChildFlags_.borders.value)
            for number, each in enumerate(missing):
                label = written_path(each.path, folder)
                if not each.is_named:
                    imgui.text_disabled(
                        f"{label} (needed by a model, effect or sequence: put it back)"
                    )
                elif widgets.entry(number, label, closes=False):
                    ask(each.path)
            imgui.end_child()
            first = next((each.path for each in missing if each.is_named), None)
            self._buttons({"Find the first": partial(ask, first)} if first else {})

        self._open("Choose a missing file. The others that moved with it are mended too.", body)

    def save(self, then: Callable[[], object] = lambda: None, *, overwrite: bool = False) -> None:
        """Saves the scene and calls `then`, asking first about a name, a conflict or a read-only file."""
        documents, document = self._documents, self._documents.project.document
        again = partial(self.save, then, overwrite=True)
        if document.generated:
            self.save_as(then)
        elif documents.save(overwrite=overwrite):
            self.close()
            then()
        elif documents.has_conflict:
            self._ask_about_conflict(again)
        elif documents.is_read_only and not overwrite:
            choices = {"Save as a copy": partial(self.save_as, then), "Replace it": again}
            self._ask(f"{document.path.name}\n{tr('It is read-only.')}", choices)

    def save_as(self, then: Callable[[], object] = lambda: None) -> None:
        documents, project = self._documents, self._documents.project

        def write(path: Path) -> None:
            if documents.save(path, overwrite=True):
                then()

        taken = [path.stem for path in project.document.path.parent.glob("*.yaml")]
        name = changes.free_name(project.stem, taken) + ".yaml"
        self.ask_for_name("Save As", name, (".yaml", ".yml"), write)

    def offer_recovery(self, question: str) -> None:
        restore, discard = self._documents.restore, self._documents.forget_recovered
        self._ask(question, {"Restore them": restore, "Discard them": discard})

    def ask_to_open(self, link: str, follow: Callable[[], object]) -> None:
        rows = (link[at : at + 64] for at in range(0, len(link), 64))
        self._ask("\n".join([tr("Open this address?"), *rows]), {"Open": follow})

    def offer_pages(
        self, count: int, add_all: Callable[[], object], add_first: Callable[[], object]
    ) -> None:
        question = tr("This PDF has {count} pages that can be tracked.").format(count=count)
        self._ask(question, {"Add them all": add_all, "Only the first page": add_first})

    def offer_one_a_page(self, spread: Callable[[], object], keep: Callable[[], object]) -> None:
        choices = {"One on each page": spread, "All on this page": keep}
        self._ask(
            "The files can go on the pages from this one on, in the order of their names.", choices
        )

    def offer_models(self, get: Callable[[], object]) -> None:
        self._ask(
            "Faces, hands and people need Google's MediaPipe models: one download of 36 MB with pip, under "
            "the Apache-2.0 licence. No picture leaves this computer.",
            {"Get the models": get},
        )

    def ask_to_save_first(self, then: Callable[[], object]) -> None:
        self._ask("The scene has to be saved first.", {"Save and go on": lambda: self.save(then)})

    def ask_before_closing(self, leave: Callable[[], object]) -> None:
        choices = {"Save and close": lambda: self.save(leave), "Discard my changes": leave}
        self._ask("There are unsaved changes.", choices)

    def draw(self) -> None:
        if self._documents.has_conflict and not self._conflict_seen and not self.is_open:
            self._ask_about_conflict(lambda: self._documents.save(overwrite=True))
        self._conflict_seen = self._documents.has_conflict
        if self._body and not imgui.is_popup_open(_POPUP):
            imgui.open_popup(_POPUP)
        imgui.set_next_window_pos(imgui.get_main_viewport().get_center(), 0, (0.5, 0.5))
        flags = imgui.WindowFlags_.always_auto_resize.value | imgui.WindowFlags_.no_title_bar.value
        imgui.push_style_var(imgui.StyleVar_.window_border_size.value, 2)
        is_showing = imgui.begin_popup_modal(_POPUP, None, flags)[0]
        imgui.pop_style_var()
        if is_showing:
            if self._body:
                imgui.push_text_wrap_pos(540)
                imgui.text_unformatted(tr(self._title))
                imgui.pop_text_wrap_pos()
                imgui.dummy((0, 0))
                self._body()
            if not self._body:
                imgui.close_current_popup()
            imgui.end_popup()

    def _ask_about_conflict(self, overwrite: Callable[[], object]) -> None:
        choices = {
            "Load that version": self._documents.load_from_disk,
            "Overwrite it with mine": overwrite,
        }
        self._ask("The scene's file was changed by another program.", choices)

    def _ask(self, question: str, choices: _Choices, last: str = "Cancel") -> None:
        """Opens the dialog with a question and only buttons under it."""
        self._open(question, lambda: self._buttons(choices, last))

    def _open(self, title: str, body: Callable[[], None]) -> None:
        """Opens the dialog. `body` draws its content in each frame."""
        self._title, self._body, self._typed, self._is_new = title, body, "", True

    def _field(self, hint: str) -> bool:
        """Draws the text field, and returns whether Enter was pressed in it."""
        if self._is_new:
            imgui.set_keyboard_focus_here()
            self._is_new = False
        imgui.set_next_item_width(520)
        kinds = imgui.InputTextFlags_
        flags = kinds.enter_returns_true.value | kinds.auto_select_all.value
        entered, self._typed = imgui.input_text_with_hint("##typed", hint, self._typed, flags)
        return entered

    def _buttons(self, choices: _Choices, last: str = "Cancel") -> None:
        """Draws a button for each choice, and a last one that only closes the dialog."""
        for number, (label, action) in enumerate({**choices, last: self.close}.items()):
            if widgets.button(label, beside=number > 0):
                self.close()
                action()


def _listing(folder: Path, suffixes: tuple[str, ...]) -> list[tuple[str, Path]]:
    """Returns the label and path of a folder's parent, subfolders and matching files."""
    found = [("../", folder.parent)]
    with suppress(OSError):
        paths = [path for path in folder.iterdir() if not path.name.startswith(".")]
        paths.sort(key=lambda path: path.name.lower())
        found += [(f"{path.name}/", path) for path in paths if path.is_dir()]
        found += [(path.name, path) for path in paths if path.suffix.lower() in suffixes]
    return found[:_MAX_LISTED]
