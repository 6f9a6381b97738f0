"""Reads and writes sizes of files as people do."""

import re
import unicodedata

_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "ki": 2**10, "mi": 2**20, "gi": 2**30}


def parse_size(value: object) -> int:
    """Returns the bytes in a size such as 800kB, 1.5 MB or 2MiB. A bare number is bytes."""
    text = unicodedata.normalize("NFKC", str(value)).strip().lower()
    match = re.fullmatch(r"(\d{1,12}(?:\.\d*)?|\.\d+)\s*([kmg]i?)?b?", text)
    size = round(float(match[1]) * _UNITS[match[2] or ""]) if match else 0
    # Whoever writes 2 or 500 has left out the unit.
    if size < 1000:
        raise ValueError(f"write a size such as 800kB or 2MB, not {value}")
    return size


def written_size(size: float) -> str:
    """Returns a number of bytes in decimal units, to about three digits."""
    if size < 999_500:
        return f"{max(size / 1000, 1):.0f} kB"
    return f"{size / 1e6:.{2 if size < 1e7 else 1}f} MB"
