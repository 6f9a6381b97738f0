"""The cache recipes of clips and artwork: their content and settings, never names or dates."""

from dataclasses import fields
from pathlib import Path
from weakref import WeakKeyDictionary

from scene.model.targets import Artwork
from scene.model.video.alpha_layout import Asset
from scene.model.video.clip import Clip
from scene.system.cache.digests import digest

_NOT_CONTENT = ("path", "signature", "files", "matte_clip")
# Pixels take a while to digest, and the same records come back after each edit.
_digests = WeakKeyDictionary[Clip | Artwork, str]()


def asset_recipe(asset: Asset) -> object:
    """Returns what a cached result depends on when it is made from this asset."""
    return clip_recipe(asset.clip), asset.layout, asset.slots, asset.tools


def artwork_recipe(artwork: Artwork) -> object:
    """Returns the digest of the artwork's pixels."""
    if artwork not in _digests:
        _digests[artwork] = digest((artwork.colours, artwork.grey))
    return _digests[artwork]


def clip_recipe(clip: Clip) -> object:
    """Returns the digest of the clip's record, its files, and the recipe of its separate matte."""
    if clip not in _digests:
        names = (each.name for each in fields(clip) if each.name not in _NOT_CONTENT)
        _digests[clip] = digest([getattr(clip, name) for name in names])
    files: list[Path] = [] if clip.picture or clip.generate else list(clip.files) or [clip.path]
    return _digests[clip], files, clip.matte_clip and clip_recipe(clip.matte_clip)
