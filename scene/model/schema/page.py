"""The `page` section: what a phone's visitor sees round the scene."""

from typing import Annotated, Any

from pydantic import Field

from .fields import Colour, File, Section

_Line = Annotated[str, Field(max_length=300)]


class Wording(Section):
    """One text for everyone, or one for each language."""

    short_form = {"type": "string"}

    en: _Line | None = None
    zh: _Line | None = None
    ja: _Line | None = None

    @classmethod
    def expand(cls, word: str) -> Any:
        return dict.fromkeys(cls.model_fields, word)


class Page(Section):
    """What a phone's visitor sees while it loads and scans."""

    title: Wording = Wording()
    """The scene's name when left out."""
    logo: File | None = None
    """A picture for the loading screen."""
    color: Colour = (0x16 / 255, 0x18 / 255, 0x22 / 255)
    """Of the loading screen and the buttons."""
    text_color: Colour | None = None
    """White or black when left out, whichever stands out."""
    loading: Wording = Wording()
    """Under the progress bar."""
    scan: Wording = Wording()
    """Under the picture to scan."""
    place: Wording = Wording()
    """While the visitor chooses a place on the floor."""
    sound: Wording = Wording()
    """On the button that starts the sound."""
