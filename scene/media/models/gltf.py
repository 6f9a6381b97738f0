"""Opens a glTF model. Its readers are imported only then, so other scenes do not wait for them."""

from pathlib import Path

import numpy as np

from scene.model.errors import FileError
from scene.model.geometry.mesh import Model


def read_model(path: Path) -> Model:
    """Reads a .gltf or .glb file, or raises FileError."""
    from .nodes import ModelReader
    from .structure import MalformedError

    try:
        # Numbers that are not finite are refused below, by their result.
        with np.errstate(all="ignore"):
            model = ModelReader(path).model()
            if not np.isfinite(model.bounds).all():
                raise ValueError
    except MalformedError as error:
        raise FileError(path, f"{error}; export it again as .glb") from error
    except (ValueError, LookupError, OSError, RecursionError) as error:
        raise FileError(
            path, "this is not a whole glTF 2 model with a mesh; export it again as .glb"
        ) from error
    return model
