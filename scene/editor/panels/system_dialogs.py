"""The system's own file dialogs. They are other programs or threads, so the window goes on."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from imgui_bundle import portable_file_dialogs as native

_ON_LINUX = ("zenity", "matedialog", "qarma", "kdialog")
# The texts are arguments, so that none of them is ever read as AppleScript.
_MAC_SAVE_SCRIPT = """on run {startFolder, fileName, promptText}
set startAlias to (POSIX file startFolder) as alias
POSIX path of (choose file name with prompt promptText default name fileName default location startAlias)
end run"""


def are_available() -> bool:
    """Returns whether the system has file dialogs, and the user has not asked for ours."""
    if os.environ.get("ALPHASTAGE_DIALOGS") == "own":
        return False
    return sys.platform != "linux" or any(map(shutil.which, _ON_LINUX))


class _MacSaveDialog:
    """The save dialog of macOS, since portable-file-dialogs puts the whole path in its name field."""

    def __init__(self, title: str, folder: Path, name: str) -> None:
        start = next(each for each in (folder, *folder.parents) if each.is_dir())
        self._process = subprocess.Popen(
            ["osascript", "-e", _MAC_SAVE_SCRIPT, start, name, title],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )

    def ready(self, _timeout: int) -> bool:
        return self._process.poll() is not None

    def result(self) -> str:
        return os.fsdecode(self._process.communicate()[0]).removesuffix("\n")

    def kill(self) -> None:
        self._process.kill()
        self._process.communicate()


class SystemDialog:
    """A native file dialog, which asks where to save if given a `name`, or else what to open."""

    def __init__(
        self,
        title: str,
        folder: Path,
        suffixes: tuple[str, ...],
        name: str | None = None,
        *,
        takes_many: bool = False,
    ) -> None:
        # Some dialogs match in one letter case only.
        patterns = " ".join(f"*{each} *{each.upper()}" for each in dict.fromkeys(suffixes) if each)
        filters = [title, patterns] * bool(patterns) + ["*", "*"]
        self._dialog: native.open_file | native.save_file | _MacSaveDialog
        if name is None:
            options = native.opt.multiselect if takes_many else native.opt.none
            self._dialog = native.open_file(title, f"{folder}{os.sep}", filters, options)
        elif sys.platform == "darwin":
            self._dialog = _MacSaveDialog(title, folder, name)
        else:
            self._dialog = native.save_file(title, str(folder / name), filters)

    def answer(self) -> list[Path] | None:
        """Returns the chosen paths: None while the dialog is open, and empty if it was cancelled."""
        if not self._dialog.ready(0):
            return None
        result = self._dialog.result()
        return [Path(each) for each in ([result] if isinstance(result, str) else result) if each]

    def close(self) -> None:
        if not self._dialog.ready(0):
            self._dialog.kill()
