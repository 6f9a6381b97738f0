"""Lists what XR-Frame loads: all at the start, or for a book, by script as its pages come near."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from scene.export.bundle import Bundle, Node
from scene.export.solids import ModelFile

# Up to this many prints are all in view or next to it, and so load behind the loading screen.
_ALWAYS_HELD = 3
# Prints disturb each other's recognition, markedly so above this many. The twin is in turns.js.
_MOST_PRINTS = 6
# A texture whose sides are not powers of two would otherwise take the nearest texel.
_SMOOTH = {"magFilter": 2, "minFilter": 2}
_MIPMAPPED = {"generateMipmaps": True, "anisoLevel": 8}


class Asset(NamedTuple):
    """The arguments of one of XR-Frame's loaders."""

    type: str
    src: str
    options: dict[str, Any]


def is_book(bundle: Bundle) -> bool:
    return len(bundle.targets) > _ALWAYS_HELD


def marker_side(bundle: Bundle) -> int:
    """Returns the most pixels along a print's picture. Those that take turns are read again and again."""
    return 960 if len(bundle.targets) > _MOST_PRINTS else 1920


def asset_id(name: str) -> str:
    """Returns a file's id as an asset.

    The id keeps the suffix, so that white.png is not XR-Frame's own `white`, nor a model's namesake.
    """
    return name.replace(".", "_")


def samplers(node: Node) -> dict[str, str]:
    """Returns the id of the asset that each of a node's samplers reads."""
    ids = {key: asset_id(name) for key, name in node.textures.items()}
    if node.effect and node.effect.video_key and node.texture_file:
        is_still = node.player is None
        own = asset_id(node.texture_file.name) if is_still else f"clip{node.player}"
        ids[node.effect.video_key] = own
    return {key: each for key, each in ids.items() if key.isidentifier()}


def assets(
    bundle: Bundle, models: dict[int, ModelFile], source: Callable[[str], str]
) -> dict[str, Asset]:
    """Returns every asset by its id. `source` gives a file's address."""
    found = {}
    for number, node in enumerate(bundle.players):
        assert node.texture_file and node.texture_file.placeholder
        playback = node.item.playback
        loops = playback and playback.loop_from is not None and playback.loop_from <= playback.start
        options = {"autoPlay": False, "loop": bool(loops), "abortAudio": True}
        found[f"clip{number}"] = Asset(
            "video-texture",
            source(node.texture_file.name),
            options | {"placeHolder": source(node.texture_file.placeholder)},
        )
    for node in bundle.nodes.values():
        if (still := node.texture_file) and node.player is None:
            # A picture is often far larger than it is seen. Only powers of two can have mipmaps.
            has_mipmaps = all(side.bit_count() == 1 for side in still.frame)
            filters = _MIPMAPPED if has_mipmaps else _SMOOTH
            found[asset_id(still.name)] = Asset("texture", source(still.name), dict(filters))
        for name in node.textures.values():
            found[asset_id(name)] = Asset("texture", source(name), _SMOOTH)
    return found | {
        asset_id(each.name): Asset("gltf", source(each.name), {}) for each in models.values()
    }


def book_data(
    bundle: Bundle, markers: list[str], models: dict[int, ModelFile]
) -> dict[str, Any] | None:
    """Returns the `BookData` of book.js, or None for a scene that is no book."""
    if not is_book(bundle):
        return None
    return {
        "markers": [*map(bundle.address, markers)],
        "assets": {
            name: each._asdict() for name, each in assets(bundle, models, bundle.address).items()
        },
        "uses": [
            {"model": asset_id(models[node.number].name)} if node.item.solid else samplers(node)
            for node in bundle.nodes.values()
        ],
    }


def turn_limits(bundle: Bundle) -> Iterator[str]:
    """Yields a line if the prints have to take turns."""
    if (count := len(bundle.targets)) > _MOST_PRINTS:
        yield (
            f"WeChat recognises prints much less well above {_MOST_PRINTS}, so this scene's {count} "
            "are looked for in turn: the next one in the scene's order at once, and any other "
            f"within about {max(round((count - 2) / (_MOST_PRINTS - 2) / 2), 1)} s"
        )
