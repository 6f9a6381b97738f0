"""The code and libraries that an export's cached media depend on."""

from functools import cache

import av
import PIL

from scene.system.cache.digests import code_digest


@cache
def tools() -> object:
    """Returns the part of a recipe that changes with that code or with those libraries' versions."""
    own = (f"export/{name}.py" for name in ("media_files", "tap_shapes"))
    return code_digest("media", "model", *own), av.__version__, PIL.__version__
