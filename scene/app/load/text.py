"""The loader of a text object."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from scene.media.paint.patterns import drawn_asset, placeholder_asset
from scene.model.drawing import pixels_for
from scene.model.item import Item, QuadVisual
from scene.model.schema.text import TextObject, TextStyle

from .file_cache import FileCache
from .problems import Problems

# The first picture stands in until there is a better one. It also casts the shadow, for which it is larger.
_FIRST_SIDE, _SHADOW_SIDE = 256, 1024


def load_text(item: Item, spec: TextObject, cache: FileCache, problems: Problems) -> Item:
    from scene.media.text.fallback import TextError  # Most scenes need no shaper.

    look = spec.look
    file = look.font if isinstance(look.font, Path) else None
    side = _SHADOW_SIDE if item.shadow else _FIRST_SIDE
    key = "text", look, item.default_width, side, cache.signature(file)
    with problems.at((*item.location, "font")):
        try:
            making = partial(_make, look, item.default_width, side)
            quad, notice = cache.start(f"text {item.name}", key, making).result()
        except TextError as error:
            cache.forget(key)  # The font may be installed by the next load.
            problems.tolerate((*item.location, error.key), f"{error.key}: {error}")
            return replace(item, visual=QuadVisual(placeholder_asset("missing font")))
        if notice:
            mistake = problems.document.mistake(item.source_location, f"text: {notice}")
            problems.notices.append(mistake)
        return replace(item, visual=replace(quad, blend=spec.blend))
    return item


def _make(look: TextStyle, default_width: float, side: int) -> tuple[QuadVisual, str | None]:
    from scene.media.text.label import make_label

    label = make_label(look, default_width)
    asset = drawn_asset(label.draw(pixels_for(label, side)))
    return QuadVisual(asset, drawing=label), label.notice
