"""Decodes meshopt's two index streams."""

from collections import deque
from typing import Any

import numpy as np
from numpy.typing import NDArray


def sequence(data: bytes, count: int) -> NDArray[Any]:
    """Decodes an index sequence, in which each index is a step from one of two running values."""
    source = np.frombuffer(data[1:-4], np.uint8).astype(np.int64)
    ends = np.flatnonzero(source < 128)
    if data[0] != 0xD1 or len(ends) != count:
        raise ValueError
    starts = np.append(0, ends[:-1] + 1)
    digits = np.arange(ends[-1] + 1) - np.repeat(starts, ends - starts + 1)
    codes = np.add.reduceat((source[: len(digits)] & 127) << 7 * digits, starts)
    steps, lane = codes >> 2 ^ -(codes >> 1 & 1), codes & 1
    return np.where(lane, np.cumsum(steps * lane), np.cumsum(steps * (1 - lane)))


def triangles(data: bytes, count: int) -> NDArray[Any]:
    """Decodes a triangle list.

    Most triangles share an edge with a recent one, and add a new or a recent vertex to it.
    """
    if data[0] != 0xE1 or count % 3 or len(data) < 17 + count // 3:
        raise ValueError
    table, at = data[-16:], 1 + count // 3
    edges: deque[tuple[int, int]] = deque(maxlen=16)
    recent: deque[int] = deque(maxlen=16)
    indices: list[int] = []
    fresh = last = 0

    def read_index() -> int:
        nonlocal at, last
        value = 0
        for shift in range(0, 35, 7):
            value |= (data[at] & 127) << shift
            at += 1
            if data[at - 1] < 128:
                break
        last = last + (value >> 1 ^ -(value & 1)) & 0xFFFFFFFF
        return last

    for code in data[1:at]:
        low = code & 15
        if code < 0xF0:
            a, b = edges[code >> 4]
            if 0 < low < 13:
                c = recent[low]
            else:
                if not low:
                    c, fresh = fresh, fresh + 1
                else:
                    c = last = read_index() if low == 15 else last + 2 * low - 27
                recent.appendleft(c)
        else:
            if low < 14:
                pair = table[low]
            else:
                pair, at = data[at], at + 1
                fresh = fresh if pair else 0
            corners, added = [], []
            for kind in (15 * (low == 15), pair >> 4, pair & 15):
                if 0 < kind < 15:
                    corners.append(recent[kind - 1])
                else:
                    corners.append(read_index() if kind else fresh)
                    added.append(corners[-1])
                    fresh += not kind
            recent.extendleft(added)
            a, b, c = corners
            edges.appendleft((b, a))
        edges.appendleft((c, b))
        edges.appendleft((a, c))
        indices += a, b, c
    if at != len(data) - 16:
        raise ValueError
    return np.array(indices, np.int64)
