"""Finds which way each part of a paragraph runs, by the Unicode bidirectional algorithm."""

import unicodedata
from collections.abc import Sequence
from typing import Any

# The library's resolver is older than isolates, and embeddings are the nearest that it has.
_ISOLATES = {"LRI": "LRE", "RLI": "RLE", "FSI": "BN", "PDI": "PDF", "": "L", "B": "WS"}
_OPENERS = {")": "(", "]": "[", "}": "{", "\uff09": "\uff08"}
_STRONG = {"L": "L", "R": "R", "EN": "R", "AN": "R"}


def embedding_levels(clusters: Sequence[str]) -> list[int]:
    """Returns each cluster's embedding level. An odd level runs from right to left."""
    kinds = [unicodedata.bidirectional(cluster[0]) for cluster in clusters]
    kinds = [_ISOLATES.get(kind, kind) for kind in kinds]
    if not {"R", "AL", "AN", "RLE", "RLO"}.intersection(kinds):
        return [0] * len(clusters)
    from bidi import algorithm

    base = int(next((kind for kind in kinds if kind in ("L", "R", "AL")), "L") != "L")
    chars: list[dict[str, Any]] = [
        {"ch": cluster[0], "level": base, "type": kind, "orig": kind}
        for cluster, kind in zip(clusters, kinds, strict=True)
    ]
    state = algorithm.get_empty_storage()
    state.update(base_level=base, base_dir="LR"[base], chars=list(chars))
    algorithm.explicit_embed_and_overrides(state, False)
    algorithm.resolve_weak_types(state, False)
    for run in state["runs"]:
        _pair_brackets(state["chars"][run["start"] : run["start"] + run["length"]], run["sor"])
    algorithm.resolve_neutral_types(state, False)
    algorithm.resolve_implicit_levels(state, False)
    kept, levels = set(map(id, state["chars"])), [base]
    for char in chars:
        levels.append(char["level"] if id(char) in kept else levels[-1])
    return levels[1:]


def visual_order(levels: Sequence[int]) -> list[int]:
    """Returns the indices of a line's runs, in their order from left to right."""
    order = list(range(len(levels)))
    for level in range(max(levels, default=0), 0, -1):
        start = 0
        for end in range(len(order) + 1):
            if end == len(order) or levels[order[end]] < level:
                order[start:end] = order[start:end][::-1]
                start = end + 1
    return order


def _pair_brackets(chars: list[dict[str, Any]], before: str) -> None:
    """Makes both brackets of a pair run the same way. This is rule N0, which the resolver lacks."""
    opened: list[int] = []
    pairs = []
    for at, char in enumerate(chars):
        if char["type"] == "ON" and char["ch"] in _OPENERS.values():
            if len(opened) == 63:  # The standard stops at this depth.
                break
            opened.append(at)
        elif char["type"] == "ON" and char["ch"] in _OPENERS:
            opener = _OPENERS[char["ch"]]
            if mates := [each for each in opened if chars[each]["ch"] == opener]:
                pairs.append((mates[-1], at))
                del opened[opened.index(mates[-1]) :]
    for start, end in sorted(pairs):
        own = "LR"[chars[start]["level"] % 2]
        inside = {_STRONG.get(char["type"]) for char in chars[start:end]} - {None}
        earlier = (_STRONG.get(chars[at]["type"]) for at in range(start, -1, -1))
        if inside:
            way = own if own in inside else next(filter(None, earlier), before)
            chars[start]["type"] = chars[end]["type"] = way
