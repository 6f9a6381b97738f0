"""Takes the user's name out of what drivers and libraries say."""

import getpass
import os
import re
from contextlib import suppress

# Also as `repr` doubles them.
_SLASH = r"[\\/]+"
# Windows may spell the home folder in short, as ALICEW~1.
_ANY_HOME = rf"(?:\b[a-z]:)?{_SLASH}(?:Users|home){_SLASH}[^\\/'\"\n]+"


def anonymous(text: str) -> str:
    parts = [part for part in re.split(_SLASH, os.path.expanduser("~")) if part]
    names = set(parts[-1:])
    with suppress(KeyError, OSError, ImportError):  # An account may have no name.
        names.add(getpass.getuser())
    homes = [rf"(?<!\w)(?:{_SLASH})?{_SLASH.join(map(re.escape, parts))}\b"] * (len(parts) > 1)
    text = re.sub("|".join([*homes, _ANY_HOME]), "~", text, flags=re.IGNORECASE)
    for name in sorted(names, key=len, reverse=True):
        # Not \b, since Chinese puts no space after a name.
        alone = rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])"
        text = re.sub(alone, "USER", text, flags=re.IGNORECASE)
    return text
