"""Every key of a scene file. The docstrings become the JSON Schema's descriptions."""

from .alpha import Alpha, Decoded, EffectUse, Slot
from .anchors import Anchor, FaceAnchor, HandAnchor, MarkerAnchor, PictureAnchor, PlaneAnchor
from .keyframes import Keyframe
from .objects import (
    AudioObject,
    BoxObject,
    GroupObject,
    ImageObject,
    ModelObject,
    PlaneObject,
    SceneObject,
    VideoObject,
)
from .scene import Background, Camera, Output, Scene
from .text import TextObject
from .triggers import Trigger

__all__ = [
    "Alpha",
    "Anchor",
    "AudioObject",
    "Background",
    "BoxObject",
    "Camera",
    "Decoded",
    "EffectUse",
    "FaceAnchor",
    "GroupObject",
    "HandAnchor",
    "ImageObject",
    "Keyframe",
    "MarkerAnchor",
    "ModelObject",
    "Output",
    "PictureAnchor",
    "PlaneAnchor",
    "PlaneObject",
    "Scene",
    "SceneObject",
    "Slot",
    "TextObject",
    "Trigger",
    "VideoObject",
]
