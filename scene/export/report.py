"""Says what a visitor has to download, and what takes the room."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from scene.model.byte_sizes import written_size

_MOST_NAMED = 4


class TooLargeError(Exception):
    """An export that does not fit. Its message names the cure, and `export_scene` adds the scene."""


class Built(NamedTuple):
    """What the writers tell of an export, beside its files."""

    left_out: list[str]  # a line for each thing that was not carried over
    first: list[str]  # the files that a visitor needs before the scene starts, or scanning does
    later: list[str]  # the others that a visitor may download
    remote: dict[str, int]  # the bytes of those among them that are left to a CDN
    lowered: list[str]  # a line for each file that was made smaller to fit


class Downloads(NamedTuple):
    """What one visitor downloads, in bytes."""

    first: int
    total: int
    files: dict[str, int]
    package: int | None  # a mini-program's, which counts as first

    def lines(self) -> list[str]:
        first, total = written_size(self.first), written_size(self.total)
        # These are the units that WeChat's tools show.
        of_it = (
            f" The package takes {self.package / 1024:,.0f} KB of 2,048." if self.package else ""
        )
        return [
            f"A visitor downloads {first} first, and {total} in all.{of_it}",
            f"Largest: {largest(self.files)}.",
        ]


def downloads(built: Built, files: Mapping[str, Path], package: dict[str, int]) -> Downloads:
    """Counts the downloads from the files that the folder is about to hold, which may be the user's."""
    sizes = dict(built.remote)
    for name in (*built.first, *built.later):
        if path := files.get(f"{name}.gz") or files.get(name):
            sizes[name] = path.stat().st_size
    counted = sizes | package  # A package counts its files' names too.
    sizes |= {name: files[name].stat().st_size for name in package}
    first = sum(counted.get(name, 0) for name in {*built.first, *package})
    return Downloads(first, sum(counted.values()), sizes, sum(package.values()) or None)


def largest(sizes: Mapping[str, int]) -> str:
    names = sorted(sizes, key=lambda name: (-sizes[name], name))[:_MOST_NAMED]
    return ", ".join(f"{name} ({written_size(sizes[name])})" for name in names)


def lowered_lines(lowered: list[str]) -> list[str]:
    """Returns the lines for the files that lost the most. The export's README.md has them all."""
    lines = [f"Lowered {line}." for line in lowered]
    if len(lines) > _MOST_NAMED + 1:
        lines[_MOST_NAMED:] = [f"Lowered {len(lines) - _MOST_NAMED} more, which README.md lists."]
    return lines
