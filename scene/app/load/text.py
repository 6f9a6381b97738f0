"""The loader of a text object."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from scene.media.paint.patterns import drawn_asset, placeholder_asset
from scene.model.drawing import Drawing, pixels_for
from scene.model.item import Item, QuadVisual
from scene.model.schema import Scene
from scene.model.schema.text import PLACEHOLDER, TextObject, TextStyle
from scene.model.spelling import likely_meant

from .file_cache import FileCache
from .problems import Problems

# The first picture stands in until there is a better one. It also casts the shadow, for which it is larger.
_FIRST_SIDE, _SHADOW_SIDE = 256, 1024
# All of a text is painted again when its number changes, which a phone does between two frames.
_LONGEST_WITH_COUNTERS = 1000
# A Chinese or Japanese keyboard types full-width braces.
_ANY_BRACES = re.compile(r"[{\uff5b]([^{}\uff5b\uff5d\n]+)[}\uff5d]")

# Each counter in a text: where its braces start and end, its declared name and its first value.
_Slots = tuple[tuple[int, int, str, int], ...]


def load_text(
    scene: Scene, item: Item, spec: TextObject, cache: FileCache, problems: Problems
) -> Item:
    from scene.media.text.fallback import TextError  # Most scenes need no shaper.

    look, casts = spec.look, bool(item.shadow)
    file = look.font if isinstance(look.font, Path) else None
    slots = tuple(
        (*found.span(), name, scene.counters[name].start)
        for found in PLACEHOLDER.finditer(look.text)
        if (name := scene.counter_named(found[1]))
    )
    if slots and len(look.text) > _LONGEST_WITH_COUNTERS:
        remedy = f"keep to {_LONGEST_WITH_COUNTERS:,}, or give the counter a text of its own"
        message = f"text: it shows a counter and has {len(look.text):,} characters; {remedy}"
        problems.add(item.source_location, message)
        return item
    key = "text", look, item.default_width, casts, slots, cache.signature(file)
    with problems.at((*item.location, "font")):
        try:
            making = partial(_make, look, item.default_width, slots, casts)
            quad, notice = cache.start(f"text {item.name}", key, making).result()
        except TextError as error:
            cache.forget(key)  # The font may be installed by the next load.
            problems.tolerate((*item.location, error.key), f"{error.key}: {error}")
            return replace(item, visual=QuadVisual(placeholder_asset("missing font")))
        for each in filter(None, (notice, *_near_misses(look.text, scene))):
            mistake = problems.document.mistake(item.source_location, f"text: {each}")
            problems.notices.append(mistake)
        return replace(item, visual=replace(quad, blend=spec.blend))
    return item


def text_quad(drawing: Drawing, *, casts: bool) -> QuadVisual:
    """Returns the quad of a text, with its first picture. `casts` says that it has a shadow."""
    pixels = pixels_for(drawing, _SHADOW_SIDE if casts else _FIRST_SIDE)
    return QuadVisual(drawn_asset(drawing.draw(pixels)), drawing=drawing)


def _make(
    look: TextStyle, default_width: float, slots: _Slots, casts: bool
) -> tuple[QuadVisual, str | None]:
    from scene.media.text.counting import CountingLabel
    from scene.media.text.label import make_label

    if not slots:
        label = make_label(look, default_width)
        return text_quad(label, casts=casts), label.notice
    starts, ends, names, values = zip(*slots, strict=True)
    pieces = [look.text[end:start] for end, start in zip((0, *ends), (*starts, None), strict=True)]
    counting = CountingLabel(look, default_width, pieces, names, values)
    label = counting.at({})
    return replace(text_quad(label, casts=casts), counting=counting), label.notice


def _near_misses(text: str, scene: Scene) -> Iterator[str]:
    """Yields a notice for each word in braces that is nearly a counter's name."""
    for typed, word in {found[0]: found[1] for found in _ANY_BRACES.finditer(text)}.items():
        named, is_plain = scene.counter_named(word), PLACEHOLDER.fullmatch(typed)
        if not (named and is_plain) and (meant := named or likely_meant(word, scene.counters)):
            fault = "is no counter" if is_plain else "has full-width braces"
            yield f"{typed} {fault}, so it shows as typed; did you mean {{{meant}}}?"
