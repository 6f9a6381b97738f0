"""Decodes the buffer views of EXT_meshopt_compression and KHR_meshopt_compression.

No binding of meshoptimizer has wheels for all our platforms. Only finding where each group of 16
bytes starts has to be done in order, so that is the one loop, and numpy does the rest at once.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from . import meshopt_indices

Bytes = NDArray[np.uint8]
_GROUP = 16
# Each table maps a header byte to the bits per value in each of its four groups.
_WIDTHS = [
    [tuple(bits[header >> shift & 3] for shift in (0, 2, 4, 6)) for header in range(256)]
    for bits in ((0, 2, 4, 8), (0, 1, 2, 4), (1, 2, 4, 8))
]


def decode(data: bytes, view: dict[str, Any]) -> bytes:
    """Decompresses a buffer view. `view` is the JSON of its extension."""
    count, stride = view["count"], view["byteStride"]
    if view["mode"] != "ATTRIBUTES":
        read = {"TRIANGLES": meshopt_indices.triangles, "INDICES": meshopt_indices.sequence}
        return read[view["mode"]](data, count).astype({2: "<u2", 4: "<u4"}[stride]).tobytes()
    if not count or not 0 < stride <= 256 or stride % 4 or data[0] not in (0xA0, 0xA1):
        raise ValueError
    return _FILTERS[view.get("filter", "NONE")](_attributes(data, count, stride)).tobytes()


def _attributes(data: bytes, count: int, stride: int) -> Bytes:
    version, block = data[0] & 1, min(8192 // stride & -_GROUP, 256)
    tail = stride + version * stride // 4
    starts, widths, end = _find_groups(data, count, stride, block)
    if end != len(data) - max(tail, 24 if version else 32):
        raise ValueError
    groups = _unpack(np.frombuffer(data + bytes(32), np.uint8), starts, widths)
    # Each block holds all of its first bytes, then all of its second, and so on.
    whole = count // block * block * stride
    blocks = groups[:whole].reshape(-1, stride, block).swapaxes(1, 2).reshape(-1, stride)
    deltas = np.concatenate([blocks, groups[whole:].reshape(stride, -1).T])[:count]
    first = np.frombuffer(data[-tail:], np.uint8)
    modes = first[stride:].tolist() or [0] * (stride // 4)
    columns = [
        _accumulate(deltas[:, at : at + 4].copy(), first[at : at + 4], mode)
        for at, mode in zip(range(0, stride, 4), modes, strict=True)
    ]
    return np.hstack(columns)


def _fields(packed: Bytes, bits: int) -> Bytes:
    """Splits each byte into fields of `bits` bits."""
    shifts = np.arange(0, 8, bits, dtype=np.uint8)[:: 1 if bits == 1 else -1]
    return np.asarray(packed[..., None] >> shifts & (1 << bits) - 1, np.uint8)


def _group_sizes(source: Bytes, bits: int) -> bytes:
    """Returns, for every offset, the length of a group that would start there.

    A field with all its bits set is an escape, whose value takes one more byte.
    """
    extras = (_fields(np.arange(256, dtype=np.uint8), bits) == (1 << bits) - 1).sum(axis=1)
    running = np.cumsum(extras.astype(np.uint8)[source], dtype=np.uint8)
    running = np.insert(running, 0, 0)
    return bytes((running[2 * bits :] - running[: -2 * bits] + np.uint8(2 * bits)).data)


def _find_groups(
    data: bytes, count: int, stride: int, block: int
) -> tuple[NDArray[Any], NDArray[Any], int]:
    """Returns where each group starts, its bits per value, and where the last group ends."""
    source = np.frombuffer(data, np.uint8)
    sizes = {bits: _group_sizes(source, bits) for bits in (1, 2, 4)}
    sizes |= {0: bytes(len(data)), 8: bytes([_GROUP]) * len(data)}
    starts: list[int] = []
    widths: list[int] = []
    version, at = data[0] & 1, 1
    for done in range(0, count, block):
        length = min(count - done, block)
        groups = -(-length // _GROUP)
        controls, at = at, at + version * stride // 4
        for byte in range(stride):
            control = data[controls + byte // 4] >> byte % 4 * 2 & 3 if version else -1
            if control >= 2:  # The bytes are all zero, or are stored raw.
                starts += range(at, at + length, _GROUP)
                widths += [8 * (control - 2)] * groups
                at += length * (control - 2)
                continue
            headers, table = data[at : at + -(-groups // 4)], _WIDTHS[control + 1]
            own = [bits for header in headers for bits in table[header]][:groups]
            at += -(-groups // 4)
            widths += own
            for bits in own:
                starts.append(at)
                at += sizes[bits][at]
    return np.array(starts), np.array(widths), at


def _unpack(source: Bytes, starts: NDArray[Any], widths: NDArray[Any]) -> Bytes:
    values = np.zeros((len(starts), _GROUP), np.uint8)
    for bits in (1, 2, 4, 8):
        own = starts[widths == bits]
        fields = _fields(sliding_window_view(source, 2 * bits)[own], bits).reshape(-1, _GROUP)
        if bits < 8:
            is_full = fields == (1 << bits) - 1
            rows, columns = np.nonzero(is_full)
            ranks = np.cumsum(is_full, axis=1, dtype=np.uint8)[rows, columns]
            fields[rows, columns] = source[own[rows] + 2 * bits - 1 + ranks]
        values[widths == bits] = fields
    return values.ravel()


def _accumulate(deltas: Bytes, first: Bytes, mode: int) -> Bytes:
    """Undoes the delta coding of four byte columns, starting from the values in `first`."""
    kind = ("u1", "<u2", "<u4")[mode & 3]
    steps: NDArray[Any] = deltas.view(kind)
    if kind == "<u4":
        shift = mode >> 4
        values = np.bitwise_xor.accumulate(steps >> shift | steps << -shift % 32) ^ first.view(kind)
    else:
        values = np.cumsum(steps >> 1 ^ -(steps & 1), axis=0, dtype=kind) + first.view(kind)
    return np.asarray(values.view(np.uint8))


def _octahedral(rows: Bytes) -> NDArray[Any]:
    values: NDArray[Any] = rows.view({4: "i1", 8: "<i2"}[rows.shape[1]])
    flat = values[:, :2] / np.maximum(values[:, 2:3], 1)
    height = 1 - np.abs(flat).sum(axis=1, keepdims=True)
    vectors = np.hstack([flat - np.copysign(np.minimum(height, 0), flat), height])
    scale = np.iinfo(values.dtype).max / np.linalg.norm(vectors, axis=1, keepdims=True)
    values[:, :3] = np.rint(vectors * scale)
    return values


def _quaternion(rows: Bytes) -> NDArray[Any]:
    values = rows.view("<i2").reshape(len(rows), 4)
    three = values[:, :3] / (values[:, 3:] | 3) * 0.5**0.5
    largest = np.sqrt(np.maximum(1 - (three**2).sum(axis=1, keepdims=True), 0))
    order = (np.arange(4) - (values[:, 3:] & 3)) % 4
    whole = np.take_along_axis(np.hstack([largest, three]), order, 1)
    return np.asarray(np.rint(whole * 32767), "<i2")


def _exponential(rows: Bytes) -> NDArray[Any]:
    values = rows.view("<i4")
    return np.asarray(np.ldexp((values << 8 >> 8).astype("<f4"), values >> 24))


def _colour(rows: Bytes) -> NDArray[Any]:
    size = {4: 1, 8: 2}[rows.shape[1]]
    luma, _, _, alpha = rows.view(f"<u{size}").astype(int).T
    _, orange, green, _ = rows.view(f"<i{size}").astype(int).T
    # Alpha's highest bit marks how many bits every channel has.
    full = (1 << np.frexp(np.maximum(alpha, 1))[1]) - 1
    alpha = (alpha & full >> 1) << 1 | alpha & 1
    channels = np.array([luma + orange - green, luma + green, luma - orange - green, alpha])
    return np.asarray(np.rint(channels * (256**size - 1) / full).T.astype(f"<u{size}"))


_FILTERS: dict[str, Callable[[Bytes], NDArray[Any]]] = {
    "NONE": np.asarray,
    "OCTAHEDRAL": _octahedral,
    "QUATERNION": _quaternion,
    "EXPONENTIAL": _exponential,
    "COLOR": _colour,
}
