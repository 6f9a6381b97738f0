"""The `export` section: where an export's media are hosted, and how large it may be."""

from typing import Annotated

from pydantic import BeforeValidator, WithJsonSchema

from scene.model.base_url import parse_base_url
from scene.model.byte_sizes import parse_size

from .fields import Section

_Address = Annotated[str, BeforeValidator(parse_base_url)]
_Size = Annotated[
    int,
    BeforeValidator(parse_size),
    WithJsonSchema({"type": ["string", "integer"], "examples": ["800kB", "2MB"]}),
]


class Export(Section):
    """Settings of the `export` command, whose options override them."""

    base_url: _Address | None = None
    """For WeChat: the HTTPS folder that will host the media, which then stay out of the 2 MB package."""
    fit_package: bool = False
    """For WeChat with no `base_url`: lowers the quality if the 2 MB package needs that."""
    max_size: _Size | None = None
    """Lowers the quality until all of an export's files fit in this, such as 5MB."""
    vendor: bool = False
    """For the web: fails if a library cannot be copied in, and never uses a CDN."""
