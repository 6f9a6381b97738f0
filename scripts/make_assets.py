"""Regenerate the demo media in assets/. Pass file names to rebuild only those."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

from demo_art import sparks
from demo_art.brazier import render_brazier
from demo_art.business_card import render_business_card
from demo_art.card import render_card
from demo_art.crackle import fire_crackle
from demo_art.encode import SAMPLE_RATE, SECONDS, write_clip
from demo_art.flame import Flame
from demo_art.floor import render_floor
from demo_art.hologram import Hologram
from demo_art.music import write_music
from demo_art.paint import Field, to_bytes
from demo_art.stamps import render_stamp
from demo_art.wall import render_wall
from PIL import Image

ASSETS = Path(__file__).resolve().parent.parent / "assets"

# Texture-preserving tools add noise around hard edges, which a hard key shows as specks.
HARD_EDGE_TUNING = "aq-mode=0:psy=0:mbtree=0:bframes=0"


def write_still(path: Path, picture: Field) -> None:
    Image.fromarray(to_bytes(picture)).save(path, quality=78, subsampling=0, optimize=True)


def write_backdrop(path: Path, picture: Field) -> None:
    # No 8-bit YCbCr triple decodes to the background colour exactly, so the JPEG stays in RGB.
    Image.fromarray(to_bytes(picture)).save(path, quality=82, keep_rgb=True, optimize=True)


def write_stamp(number: int, path: Path) -> None:
    Image.fromarray(to_bytes(render_stamp(number))).save(path, quality=60, optimize=True)


RECIPES: dict[str, Callable[[Path], None]] = {
    "flame.mp4": lambda path: write_clip(
        path, Flame().packed, crf=23, sound=fire_crackle(SAMPLE_RATE, SECONDS)
    ),
    "hologram.mp4": lambda path: write_clip(path, Hologram().packed, crf=24),
    "sparks.mp4": lambda path: write_clip(
        path, sparks.Sparks().frame, crf=17, tuning=HARD_EDGE_TUNING, black_luma=sparks.BLACK_LUMA
    ),
    "floor.jpg": lambda path: write_backdrop(path, render_floor()),
    "wall.jpg": lambda path: write_backdrop(path, render_wall()),
    "brazier.png": lambda path: write_still(path, render_brazier()),
    "card.jpg": lambda path: write_still(path, render_card()),
    "business-card.jpg": lambda path: write_still(path, render_business_card()),
    **{f"stamp-{number}.jpg": partial(write_stamp, number) for number in (1, 2, 3)},
    "music.mp3": write_music,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of: {', '.join(RECIPES)}")
    names = parser.parse_args().names or list(RECIPES)
    if unknown := [name for name in names if name not in RECIPES]:
        parser.error(f"no such asset: {', '.join(unknown)}")
    ASSETS.mkdir(exist_ok=True)
    for name in names:
        RECIPES[name](ASSETS / name)
        print(f"{name:14}{(ASSETS / name).stat().st_size / 1024:6.0f} KiB")


if __name__ == "__main__":
    main()
