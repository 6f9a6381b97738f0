"""The JSON Schema of scene files, which gives text editors completion."""

from typing import Any

from pydantic.json_schema import models_json_schema

from .anchors import Anchor
from .objects import SceneObject
from .scene import Scene


def json_schema() -> dict[str, Any]:
    """Returns the JSON Schema of a scene file.

    All kinds of object share one definition, as do all kinds of anchor, so that keys complete
    before the kind is known.
    """
    families = SceneObject, Anchor
    models = [Scene, *(kind for family in families for kind in family.kinds.values())]
    known = models_json_schema([(model, "validation") for model in models])[1]["$defs"]
    for family in families:
        for kind in family.kinds.values():
            known[family.__name__]["properties"] |= known.pop(kind.__name__)["properties"]
    top = known.pop(Scene.__name__)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "$defs": known, **top}
