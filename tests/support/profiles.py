"""Small ICC profiles, and colour arithmetic from published matrices."""

import struct
from itertools import product

import numpy as np

# These matrices convert from linear sRGB.
TO_SPACE = {
    "p3": [[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]],
    "bt2020": [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]],
    "adobe": [[0.7151, 0.2849, 0], [0, 1, 0], [0, 0.0412, 0.9588]],
    "srgb": np.eye(3),
}
SRGB_TO_XYZ_D50 = [[0.4361, 0.3851, 0.1431], [0.2225, 0.7169, 0.0606], [0.0139, 0.0971, 0.7141]]
D50 = 0.9642, 1, 0.8249


def linear(colour):
    return ((np.divide(colour, 255) + 0.055) / 1.055) ** 2.4


def stored_in(space, colour, gamma=None):
    """Returns the bytes that stand for this sRGB colour in another colour space."""
    light = TO_SPACE[space] @ linear(colour)
    return np.rint(255 * (light ** (1 / gamma) if gamma else 1.055 * light ** (1 / 2.4) - 0.055))


def _fixed(values):
    return np.rint(np.multiply(values, 65536)).astype(">i4").tobytes()


def _profile(kind, space, connection, tags):
    tags = {b"wtpt": b"XYZ " + bytes(4) + _fixed(D50), **tags}
    table, body = b"", b""
    for name, data in tags.items():
        table += struct.pack(">4sII", name, 132 + 12 * len(tags) + len(body), len(data))
        body += data + bytes(-len(data) % 4)
    head = struct.pack(
        ">I4xI4s4s4s12x4s", 132 + len(table + body), 0x02100000, kind, space, connection, b"acsp"
    )
    return (
        (head.ljust(68, b"\0") + _fixed(D50)).ljust(128, b"\0")
        + struct.pack(">I", len(tags))
        + table
        + body
    )


def rgb_profile(space, gamma):
    inks = (SRGB_TO_XYZ_D50 @ np.linalg.inv(TO_SPACE[space])).T
    tags = {
        f"{c}XYZ".encode(): b"XYZ " + bytes(4) + _fixed(ink)
        for c, ink in zip("rgb", inks, strict=True)
    }
    curve = b"curv" + struct.pack(">4xIH", 1, round(256 * gamma))
    return _profile(b"mntr", b"RGB ", b"XYZ ", tags | {f"{c}TRC".encode(): curve for c in "rgb"})


def cmyk_profile(green):
    """Returns a profile in which full cyan and yellow give `green`, and any black gives black."""
    x, y, z = np.cbrt(SRGB_TO_XYZ_D50 @ linear(green) / D50)
    lab = (116 * y - 16) * 2.55, 128 + 500 * (x - y), 128 + 200 * (y - z)
    grid = [
        (0, 128, 128) if inks[3] else lab if inks == (1, 0, 1, 0) else (255, 128, 128)
        for inks in product((0, 1), repeat=4)
    ]
    ramp = bytes(range(256))
    table = b"mft1" + bytes([0, 0, 0, 0, 4, 3, 2, 0]) + _fixed(np.eye(3))
    table += ramp * 4 + np.rint(grid).astype("u1").tobytes() + ramp * 3
    return _profile(b"scnr", b"CMYK", b"Lab ", {b"A2B0": table})
