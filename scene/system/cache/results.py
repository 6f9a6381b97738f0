"""Caches the results of slow work, each under a digest of everything that it was made from."""

import json
from collections.abc import Callable, Mapping
from itertools import accumulate, pairwise

from scene import __version__

from .digests import digest
from .store import keep, recall


def cached(name: str, recipe: object, make: Callable[[], bytes]) -> bytes:
    """Returns the bytes that `make` gives, from the cache if this recipe has been made before.

    `name` is the kind of result. `recipe` is anything that `digest` takes, and must hold all that
    `make` depends on.
    """
    key = key_of(name, recipe)
    if (data := recall(key)) is None:
        data = make()
        if key_of(name, recipe) == key:  # The key differs if a file changed meanwhile.
            keep(key, data)
    return data


def cached_parts(
    name: str, recipe: object, make: Callable[[], Mapping[str, bytes]]
) -> dict[str, bytes]:
    """Does what `cached` does, for a result that is several named files."""
    return split(cached(name, recipe, lambda: joined(make())))


def key_of(name: str, recipe: object) -> str:
    return f"{name}-{digest((__version__, recipe))[:40]}"


def joined(parts: Mapping[str, bytes]) -> bytes:
    """Packs named parts into one string of bytes, after a line of JSON with their lengths."""
    lengths = json.dumps({name: len(data) for name, data in parts.items()})
    return b"".join([lengths.encode(), b"\n", *parts.values()])


def split(data: bytes) -> dict[str, bytes]:
    """Unpacks the parts that `joined` packed."""
    start = data.index(b"\n") + 1
    lengths = json.loads(data[:start])
    spans = pairwise(accumulate(lengths.values(), initial=start))
    return {name: data[begin:end] for name, (begin, end) in zip(lengths, spans, strict=True)}
