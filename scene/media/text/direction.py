"""Which way each part of a paragraph runs, by the Unicode bidirectional algorithm."""

import unicodedata
from collections.abc import Sequence
from typing import Any

# The library's resolver is older than isolates, and embeddings are the nearest that it has.
_ISOLATES = {"LRI": "LRE", "RLI": "RLE", "FSI": "BN", "PDI": "PDF", "": "L", "B": "WS"}
_OPENERS = {")": "(", "]": "[", "}": "{", "\uff09": "\uff08"}
_STRONG = {"L": "L", "R": "R", "EN": "R", "AN": "R"}


def embedding_levels(clusters: Sequence[str]) -> tuple[int, list[int]]:
    """The paragraph's level and each cluster's. An odd one runs from right to left."""
    kinds = [unicodedata.bidirectional(cluster[0]) for cluster in clusters]
    kinds = [_ISOLATES.get(kind, kind) for kind in kinds]
    if not {"R", "AL", "AN", "RLE", "RLO"}.intersection(kinds):
        return 0, [0] * len(clusters)
    from bidi import algorithm

    base = int(next((kind for kind in kinds if kind in ("L", "R", "AL")), "L") != "L")
    marks: list[dict[str, Any]] = [
        {"ch": cluster[0], "level": base, "type": kind, "orig": kind}
        for cluster, kind in zip(clusters, kinds, strict=True)
    ]
    state = algorithm.get_empty_storage()
    state.update(base_level=base, base_dir="LR"[base], chars=list(marks))
    algorithm.explicit_embed_and_overrides(state, False)
    algorithm.resolve_weak_types(state, False)
    for run in state["runs"]:
        _pair_brackets(state["chars"][run["start"] : run["start"] + run["length"]], run["sor"])
    algorithm.resolve_neutral_types(state, False)
    algorithm.resolve_implicit_levels(state, False)
    kept, levels = set(map(id, state["chars"])), [base]
    for mark in marks:
        levels.append(mark["level"] if id(mark) in kept else levels[-1])
    return base, levels[1:]


def visual_order(levels: Sequence[int]) -> list[int]:
    """The places of a line's runs, from left to right."""
    order = list(range(len(levels)))
    for level in range(max(levels, default=0), 0, -1):
        start = 0
        for end in range(len(order) + 1):
            if end == len(order) or levels[order[end]] < level:
                order[start:end] = order[start:end][::-1]
                start = end + 1
    return order


def _pair_brackets(marks: list[dict[str, Any]], before: str) -> None:
    """Rule N0, which the resolver lacks: both brackets of a pair run the same way."""
    opened: list[int] = []
    pairs = []
    for at, mark in enumerate(marks):
        if mark["type"] == "ON" and mark["ch"] in _OPENERS.values():
            if len(opened) == 63:  # The standard's limit.
                break
            opened.append(at)
        elif mark["type"] == "ON" and mark["ch"] in _OPENERS:
            opener = _OPENERS[mark["ch"]]
            if mates := [each for each in opened if marks[each]["ch"] == opener]:
                pairs.append((mates[-1], at))
                del opened[opened.index(mates[-1]) :]
    for start, end in sorted(pairs):
        own = "LR"[marks[start]["level"] % 2]
        inside = {_STRONG.get(mark["type"]) for mark in marks[start:end]} - {None}
        earlier = (_STRONG.get(marks[at]["type"]) for at in range(start, -1, -1))
        if inside:
            way = own if own in inside else next(filter(None, earlier), before)
            marks[start]["type"] = marks[end]["type"] = way
