"""The editor's words, in the user's language. Its English names are the keys of `words.zh.json`."""

import json
from functools import cache
from pathlib import Path

from scene.system.language import reads_chinese

# These keys of the scene do not read well as labels.
_LABELS = {
    "color": "Colour",
    "text_color": "Text colour",
    "radius": "Corners",
    "billboard": "Face camera",
    "alpha": "Transparency",
    "matrix": "YUV matrix",
    "range": "YUV range",
    "fps": "Frame rate",
    "fov": "Field of view",
    "start": "Starts at",
    "end": "Ends at",
    "once": "Only once",
    "by counter": "If counter",
    "count": "Number",
    "value": "Set to",
    "visible": "Shown at first",
    "autoplay": "Plays at once",
    "hold": "Hold last frame",
    "url": "Address",
    "do": "Does",
    "target": "To",
    "wait": "Wait to start",
    "replay": "Restart if found",
    "pause_when_lost": "Pause if lost",
    "hide_when_lost": "Hide if lost",
    "grid": "Render a grid",
    "still": "Camera is still",
    "movable": "Visitors move it",
    "match": "Match camera",
    "base_url": "WeChat host",
    "fit_package": "Fit WeChat",
    "vendor": "Copy libraries",
}
_UNITS = {
    "m": "position width height size radius box plane font_size padding camera_height distance",
    "\u00b0": "rotation fov tilt roll turn angle azimuth elevation",
    "px": "choke feather",
    "s": "start end trim loop_from fade_in fade_out delay duration grace time seconds",
}
UNITS = {key: unit for unit, keys in _UNITS.items() for key in keys.split()}


@cache
def chinese() -> dict[str, str]:
    """Returns the Chinese for each English word, sentence and key."""
    return dict(json.loads(Path(__file__).with_name("words.zh.json").read_bytes()))


@cache
def _table() -> dict[str, str]:
    return chinese() if reads_chinese() else {}


def tr(words: str) -> str:
    """Returns English words in the user's language, or unchanged if they have no translation."""
    return _table().get(words, words)


def option_of(label: str, word: str) -> str:
    """Returns one of a field's choices in the user's language, where `add` is not one word for all."""
    return _table().get(f"{label}: {word}") or tr(word)


@cache
def label_of(key: str) -> str:
    """Returns a field's label in the user's language, from its key in the scene."""
    return _table().get(key) or _LABELS.get(key) or key[:1].upper() + key[1:].replace("_", " ")


def field_help(key: str, english: str | None) -> str:
    """Returns a field's tooltip in the user's language. `english` is the schema's description."""
    return _table().get(f"{key}?") or (english or "").replace("`", "")
