"""Every key of a scene file. The docstrings become the JSON Schema's descriptions."""

from .alpha import Alpha, Decoded, EffectUse, Slot
from .anchors import Anchor
from .objects import Keyframe, SceneObject, Trigger
from .scene import Background, Camera, Output, Scene

__all__ = [
    "Alpha",
    "Anchor",
    "Background",
    "Camera",
    "Decoded",
    "EffectUse",
    "Keyframe",
    "Output",
    "Scene",
    "SceneObject",
    "Slot",
    "Trigger",
]
