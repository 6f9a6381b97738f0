"""The system's own file dialogs. They are other programs or threads, so the window goes on."""

import os
import shutil
import sys
from pathlib import Path

from imgui_bundle import portable_file_dialogs as native

_ON_LINUX = ("zenity", "matedialog", "qarma", "kdialog")


def are_available() -> bool:
    """Returns whether the system has file dialogs, and the user has not asked for ours."""
    if os.environ.get("ALPHASTAGE_DIALOGS") == "own":
        return False
    return sys.platform != "linux" or any(map(shutil.which, _ON_LINUX))


class SystemDialog:
    """A native file dialog, which asks where to save if given a `name`, or else what to open."""

    def __init__(
        self, title: str, folder: Path, suffixes: tuple[str, ...], name: str | None = None
    ) -> None:
        # Some dialogs match in one letter case only.
        patterns = " ".join(f"*{each} *{each.upper()}" for each in dict.fromkeys(suffixes) if each)
        filters = [title, patterns] * bool(patterns) + ["*", "*"]
        self._dialog = (
            native.open_file(title, f"{folder}{os.sep}", filters)
            if name is None
            else native.save_file(title, str(folder / name), filters)
        )

    def answer(self) -> list[Path] | None:
        """Returns the chosen paths: None while the dialog is open, and empty if it was cancelled."""
        if not self._dialog.ready(0):
            return None
        result = self._dialog.result()
        return [Path(each) for each in ([result] if isinstance(result, str) else result) if each]

    def close(self) -> None:
        if not self._dialog.ready(0):
            self._dialog.kill()
