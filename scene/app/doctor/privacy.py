"""Takes the user's name out of what drivers and libraries say."""

import getpass
import os
import re
from contextlib import suppress

# A separator may be repeated, since `repr` doubles backslashes.
_SLASH = r"[\\/]+"
# Windows may spell the home folder in short, as ALICEW~1.
_ANY_HOME = rf"(?:\b[a-z]:)?{_SLASH}(?:Users|home){_SLASH}[^\\/'\"\n]+"


def redact(text: str) -> str:
    """Returns the text with home folders replaced by ~, and the user's name by USER."""
    parts = [part for part in re.split(_SLASH, os.path.expanduser("~")) if part]
    names = set(parts[-1:])
    with suppress(KeyError, OSError, ImportError):  # An account may have no name.
        names.add(getpass.getuser())
    homes = [rf"(?<!\w)(?:{_SLASH})?{_SLASH.join(map(re.escape, parts))}\b"] * (len(parts) > 1)
    text = re.sub("|".join([*homes, _ANY_HOME]), "~", text, flags=re.IGNORECASE)
    for name in sorted(names, key=len, reverse=True):
        # \b would not do, since Chinese puts no space after a name.
        alone = rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])"
        text = re.sub(alone, "USER", text, flags=re.IGNORECASE)
    return text
