"""The code and libraries that an export's cached media depend on."""

from functools import cache

import av
import PIL

from scene.system.cache.digests import code_digest


@cache
def tools() -> object:
    """Returns the part of a recipe that changes with that code or with those libraries' versions."""
    return code_digest(), av.__version__, PIL.__version__
