"""Orders a directed graph that may have cycles, by its strongly connected components."""

import numpy as np
from numpy.typing import NDArray

from .quad_pairs import Pairs


def strong_components(count: int, before: Pairs, mutual: Pairs | None = None) -> list[list[int]]:
    """Returns the strongly connected components in topological order, by Kosaraju's algorithm.

    `before` holds the directed edges, and `mutual` those that run both ways. A set of nodes is the
    bits of an integer, so the number of steps grows with the nodes and not with the edges.
    """
    edges = np.zeros((count, count), bool)
    for start, end in (before, mutual, mutual[::-1]) if mutual else (before,):
        edges[start, end] = True
    forward, backward = _rows_as_bits(edges), _rows_as_bits(edges.T)
    finished = [node for tree in _walk(forward, list(range(count))[::-1]) for node in tree]
    return [sorted(tree) for tree in _walk(backward, finished[::-1])]


def _rows_as_bits(edges: NDArray[np.bool_]) -> list[int]:
    rows = np.packbits(edges, axis=1, bitorder="little")
    data, width = rows.tobytes(), rows.shape[1]
    return [int.from_bytes(data[at : at + width], "little") for at in range(0, len(data), width)]


def _walk(neighbours: list[int], roots: list[int]) -> list[list[int]]:
    """Searches depth first, and returns the nodes that each unseen root reaches, in postorder."""
    unseen, trees = (1 << len(neighbours)) - 1, []
    for root in roots:
        if not unseen >> root & 1:
            continue
        unseen ^= 1 << root
        path, tree = [root], []
        while path:
            if ahead := neighbours[path[-1]] & unseen:
                path.append(ahead.bit_length() - 1)
                unseen ^= 1 << path[-1]
            else:
                tree.append(path.pop())
        trees.append(tree)
    return trees
