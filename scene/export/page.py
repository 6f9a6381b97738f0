"""Builds the branding and the words that both exports show round the scene."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image

from scene.media.pictures.stills import load_picture
from scene.model.schema.page import Wording
from scene.model.video.colour import hex_colour

from .bundle import Bundle, template

_LOGO_SIDE = 384
_HINT_SIDE = 360
# More prints than these would be too small to make out, so the first few stand for all.
_MOST_HINTS, _EXAMPLE_HINTS = 6, 4


def page_data(bundle: Bundle, logo_address: Callable[[str], str] | None = None) -> dict[str, Any]:
    """Returns the page's data, and writes its logo and hints.

    `words` is by language, and has the title too. `hints` are the pictures to scan. The logo has an
    address like any other file's, unless `logo_address` gives it.
    """
    page, media = bundle.project.scene.page, bundle.media
    words = json.loads(template("words.json"))
    hinted = [*bundle.targets.items()]
    is_book = len(hinted) > _MOST_HINTS
    for language, own in words.items():
        own["scan"] = own["book" if is_book else "scan"]
        # Every template's file is named `scene`, which tells a visitor nothing.
        own["title"] = "AR" if bundle.project.stem == "scene" else bundle.project.stem
        for anchor in bundle.bodies.values():
            own["scan"] = own[anchor.key]
        for key, wording in page:
            if isinstance(wording, Wording):
                # A title in another language is still better than a file's name.
                other = key == "title" and (wording.en or wording.zh or wording.ja)
                own[key] = getattr(wording, language) or other or own[key]
    logo = None
    if page.logo:
        picture = Image.fromarray(load_picture(page.logo))
        picture.thumbnail((_LOGO_SIDE, _LOGO_SIDE))
        logo = (logo_address or bundle.address)(media.picture("logo", np.asarray(picture)))
    is_light = np.dot(np.power(page.color, 2.2), (0.2126, 0.7152, 0.0722)) > 0.3
    return {
        "logo": logo,
        "color": hex_colour(page.color),
        "ink": hex_colour(page.text_color or (float(not is_light),) * 3),
        "hints": [
            bundle.address(media.target(f"hint-{name}", artwork, 1, _HINT_SIDE))
            for name, artwork in hinted[: _EXAMPLE_HINTS if is_book else None]
        ],
        "words": words,
    }
