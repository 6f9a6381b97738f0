"""The language that the user reads."""

import os
import subprocess
import sys
from contextlib import suppress

_CHINESE = 0x04


def reads_chinese() -> bool:
    """Returns whether ALPHASTAGE_LANGUAGE, or else the system's language, is Chinese."""
    locale = ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG") if sys.platform == "linux" else ()
    for name in ("ALPHASTAGE_LANGUAGE", *locale):
        if value := os.environ.get(name):
            return value.lower().startswith("zh")
    if sys.platform == "win32":
        import ctypes

        return bool(ctypes.windll.kernel32.GetUserDefaultUILanguage() & 0x3FF == _CHINESE)
    if sys.platform == "darwin":
        with suppress(OSError, subprocess.SubprocessError):
            listed = subprocess.check_output(
                ["defaults", "read", "-g", "AppleLanguages"], timeout=2
            )
            return listed.strip(b'( \n"').startswith(b"zh")
    return False
