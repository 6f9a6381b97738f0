"""Splits Apple's HEVC with alpha into two ordinary HEVC streams.

The matte is a second layer, which FFmpeg either drops or chokes on. It is coded on its own, so a
plain decoder takes it once its units say layer 0 and the video parameter set declares one layer.
"""

from collections.abc import Iterator
from typing import NamedTuple

_VPS, _PREFIX_SEI = 32, 39
_ALPHA_CHANNEL_INFO = 165
_START_CODE = b"\0\0\0\1"
_CONFIG_HEADER_BYTES = 23


class LayerError(ValueError):
    """The bytes are not length-prefixed HEVC units."""


class Config(NamedTuple):
    """An `hvcC` record: the size of each unit's length prefix, and the header units."""

    length_bytes: int
    units: list[bytes]


def read_config(record: bytes) -> Config:
    """Parses an `hvcC` record."""
    if len(record) < _CONFIG_HEADER_BYTES or record[0] != 1:
        raise LayerError("its HEVC configuration is malformed")
    units = []
    offset = _CONFIG_HEADER_BYTES
    for _ in range(record[22]):
        count = int.from_bytes(record[offset + 1 : offset + 3])
        offset += 3
        for _ in range(count):
            unit, offset = _take(record, offset, 2)
            units.append(unit)
    return Config((record[21] & 3) + 1, units)


def packet_units(packet: bytes, length_bytes: int) -> list[bytes]:
    """Splits a packet into its NAL units."""
    units = []
    offset = 0
    while offset < len(packet):
        unit, offset = _take(packet, offset, length_bytes)
        units.append(unit)
    return units


def has_alpha_layer(units: list[bytes]) -> bool:
    """Tells whether the NAL units carry an alpha layer.

    Stereo HEVC has a second layer too, so the SEI message for alpha has to be there as well.
    """
    messages = (kind for unit in units if _kind(unit) == _PREFIX_SEI for kind in _sei_kinds(unit))
    return any(map(_layer, units)) and _ALPHA_CHANNEL_INFO in messages


def split(units: list[bytes]) -> tuple[bytes, bytes]:
    """Returns the colour and the matte, each as a one-layer Annex B stream."""
    streams = bytearray(), bytearray()
    for unit in units:
        plain = bytearray(unit)
        plain[0] &= 0xFE
        plain[1] &= 0x07
        if _kind(unit) == _VPS and len(unit) > 3:
            plain[2] &= 0xFC
            plain[3] &= 0x0F
            for stream in streams:
                stream += _START_CODE + plain
        elif _kind(unit) != _PREFIX_SEI:
            streams[_layer(unit) > 0].extend(_START_CODE + plain)
    return bytes(streams[0]), bytes(streams[1])


def _take(data: bytes, offset: int, length_bytes: int) -> tuple[bytes, int]:
    """Returns the length-prefixed unit at `offset`, and the offset after it."""
    start = offset + length_bytes
    end = start + int.from_bytes(data[offset:start])
    if end > len(data) or end - start < 2:
        raise LayerError("an HEVC unit runs past its packet")
    return data[start:end], end


def _kind(unit: bytes) -> int:
    return unit[0] >> 1 & 0x3F


def _layer(unit: bytes) -> int:
    return (unit[0] & 1) << 5 | unit[1] >> 3


def _sei_kinds(unit: bytes) -> Iterator[int]:
    """Yields the payload type of each message in an SEI unit."""
    payload = unit[2:].replace(b"\0\0\3", b"\0\0")
    offset = 0
    while offset + 1 < len(payload):
        kind, offset = _sei_number(payload, offset)
        size, offset = _sei_number(payload, offset)
        yield kind
        offset += size


def _sei_number(payload: bytes, offset: int) -> tuple[int, int]:
    total = 0
    while offset < len(payload):
        total += payload[offset]
        offset += 1
        if payload[offset - 1] != 0xFF:
            break
    return total, offset
