"""The one light that casts a scene's shadows."""

from typing import Annotated

from pydantic import Field

from .fields import Section, Share


class Light(Section):
    """Where shadows come from. Models and boxes are lit from the same side."""

    azimuth: Annotated[float, Field(ge=-360, le=360)] | None = None
    """Degrees round the surface: 0 is the viewer's side or a print's bottom edge, and 90 is +X.

    When left out it is 140 on a print, a marker or a wall, and 40 elsewhere.
    """
    elevation: Annotated[float, Field(ge=1, le=90)] = 45
    """Degrees above the surface. A low light gives long shadows."""
    softness: Share = 0.3
    """How much shadows blur and fade with height, from 0 (hard) to 1."""
