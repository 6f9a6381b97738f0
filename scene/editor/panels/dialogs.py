"""The questions that the editor asks: which file, where a missing one is, where to save, and whose changes to keep."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from imgui_bundle import imgui

from scene.editor import changes
from scene.editor.ports import Documents
from scene.model.schema import SceneObject
from scene.model.source.paths import written_path

from . import widgets

_POPUP = "question"
_MAX_LISTED = 500


class Dialogs:
    def __init__(self, documents: Documents) -> None:
        self._documents = documents
        self._body: Callable[[], None] | None = None
        self._title = ""
        self._typed = ""
        self._is_new = False
        self._folder = documents.project.document.path.absolute().parent
        self._conflict_seen = False

    @property
    def is_open(self) -> bool:
        return self._body is not None

    def close(self) -> None:
        self._body = None

    def ask_for_file(
        self,
        title: str,
        suffixes: tuple[str, ...],
        chosen: Callable[[Path], object],
        *,
        or_folder: bool = False,
    ) -> None:
        def go(path: Path) -> None:
            self._typed = ""
            if path.is_dir():
                self._folder, self._is_new = path.resolve(), True
            else:
                self.close()
                chosen(path)

        def body() -> None:
            imgui.text_unformatted(str(self._folder))
            if self._field("Type a path and press Enter, or choose below") and self._typed.strip():
                go(self._folder / Path(self._typed.strip().strip('"')).expanduser())
            imgui.begin_child("files", (520, 260), imgui.ChildFlags_.borders.value)
            for number, (label, path) in enumerate(_listing(self._folder, suffixes)):
                if widgets.entry(number, label, closes=False):
                    go(path)
            imgui.end_child()
            self._buttons(
                {"It is in this folder": lambda: chosen(self._folder)} if or_folder else {}
            )

        self._open(title, body)

    def offer_relink(self) -> None:
        """Lists the missing files for as long as there are any."""
        documents = self._documents

        def ask(missing: Path) -> None:
            def relink(chosen: Path) -> None:
                documents.relink(missing, chosen)
                if documents.project.missing:
                    self.offer_relink()

            # It may have been made again in another format.
            kinds = [kind.suffixes for kind in SceneObject.kinds.values()]
            own = missing.suffix.lower()
            alike = [each for kind in kinds if own in kind or not own for each in kind]
            self.ask_for_file(f"Where is {missing.name}?", (own, *alike), relink, or_folder=True)

        def body() -> None:
            missing, folder = documents.project.missing, documents.project.document.path.parent
            if not missing:
                imgui.text_unformatted("No file is missing now.")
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

    def save(self, then: Callable[[], object] = lambda: None) -> None:
        documents, document = self._documents, self._documents.project.document

        def write(path: Path | None = None, *, overwrite: bool = False) -> None:
            if documents.save(path, overwrite=overwrite):
                self.close()
                then()
            elif documents.has_conflict:
                self._ask_about_conflict(lambda: write(overwrite=True))
            elif documents.is_read_only and not (path or overwrite):
                choices = {
                    "Save as a copy": ask_for_name,
                    "Replace it": lambda: write(overwrite=True),
                }
                self._open(f"{document.path.name} is read-only.", lambda: self._buttons(choices))

        def body() -> None:
            if self._field("") | widgets.button("Save###confirm"):
                path = Path(
                    os.path.normpath(document.path.parent / Path(self._typed.strip()).expanduser())
                )
                write(
                    path
                    if path.suffix.lower() in (".yaml", ".yml")
                    else path.with_name(f"{path.name}.yaml")
                )
            imgui.same_line()
            self._buttons({})

        def ask_for_name() -> None:
            self._open("Save as a new scene, in the same folder or at the path you type", body)
            taken = [path.stem for path in document.path.parent.glob("*.yaml")]
            self._typed = changes.free_name(documents.project.stem, taken) + ".yaml"

        (ask_for_name if document.generated else write)()

    def offer_recovery(self, question: str) -> None:
        choices = {
            "Restore them": self._documents.restore,
            "Discard them": self._documents.forget_recovered,
        }
        self._open(question, lambda: self._buttons(choices))

    def ask_to_open(self, link: str, follow: Callable[[], object]) -> None:
        rows = (link[at : at + 64] for at in range(0, len(link), 64))
        self._open(
            "\n".join(["Open this address?", *rows]), lambda: self._buttons({"Open": follow})
        )

    def ask_before_closing(self, leave: Callable[[], object]) -> None:
        choices = {"Save and close": lambda: self.save(leave), "Discard my changes": leave}
        self._open("There are unsaved changes.", lambda: self._buttons(choices))

    def draw(self) -> None:
        if self._documents.has_conflict and not self._conflict_seen and not self.is_open:
            self._ask_about_conflict(lambda: self._documents.save(overwrite=True))
        self._conflict_seen = self._documents.has_conflict
        if self._body and not imgui.is_popup_open(_POPUP):
            imgui.open_popup(_POPUP)
        imgui.set_next_window_pos(imgui.get_main_viewport().get_center(), 0, (0.5, 0.5))
        flags = imgui.WindowFlags_.always_auto_resize.value | imgui.WindowFlags_.no_title_bar.value
        if imgui.begin_popup_modal(_POPUP, None, flags)[0]:
            if self._body:
                imgui.text_unformatted(self._title)
                self._body()
            if not self._body:
                imgui.close_current_popup()
            imgui.end_popup()

    def _ask_about_conflict(self, overwrite: Callable[[], object]) -> None:
        choices = {
            "Load that version": self._documents.take_theirs,
            "Overwrite it with mine": overwrite,
        }
        self._open(
            "The scene's file was changed by another program.", lambda: self._buttons(choices)
        )

    def _open(self, title: str, body: Callable[[], None]) -> None:
        self._title, self._body, self._typed, self._is_new = title, body, "", True

    def _field(self, hint: str) -> bool:
        """Whether Enter was pressed in it."""
        if self._is_new:
            imgui.set_keyboard_focus_here()
            self._is_new = False
        imgui.set_next_item_width(520)
        flags = (
            imgui.InputTextFlags_.enter_returns_true.value
            | imgui.InputTextFlags_.auto_select_all.value
        )
        entered, self._typed = imgui.input_text_with_hint("##typed", hint, self._typed, flags)
        return entered

    def _buttons(self, choices: Mapping[str, Callable[[], object]]) -> None:
        for number, (label, action) in enumerate({**choices, "Cancel": self.close}.items()):
            if widgets.button(label, beside=number > 0):
                self.close()
                action()


def _listing(folder: Path, suffixes: tuple[str, ...]) -> list[tuple[str, Path]]:
    found = [("../", folder.parent)]
    with suppress(OSError):
        paths = sorted(
            (path for path in folder.iterdir() if not path.name.startswith(".")),
            key=lambda path: path.name.lower(),
        )
        found += [(f"{path.name}/", path) for path in paths if path.is_dir()]
        found += [(path.name, path) for path in paths if path.suffix.lower() in suffixes]
    return found[:_MAX_LISTED]
