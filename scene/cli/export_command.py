"""The `export` command."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from scene.model.base_url import parse_base_url
from scene.model.byte_sizes import parse_size, written_size

from .options import PATH, output_option, progress, tell

_NONE = "none"


class _Override(click.ParamType[Any]):
    """A value for a key of the scene's `export` section, or `none` to do without the scene's."""

    def __init__(self, name: str, parse: Callable[[str], object]) -> None:
        self.name, self._parse = name, parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return _NONE if value.lower() == _NONE else self._parse(value)
        except ValueError as error:
            self.fail(str(error), param, ctx)


@click.command(short_help="Write a project for WeChat XR-Frame or for the web.")
@click.argument("source", type=PATH, metavar="SCENE")
@click.option(
    "--to",
    "platform",
    type=click.Choice(["xr-frame", "web"], case_sensitive=False),
    required=True,
    help="A WeChat mini-program, or a static site.",
)
@output_option("DIR", "The folder to write.")
@click.option(
    "--base-url",
    type=_Override("URL", parse_base_url),
    help="xr-frame: the HTTPS folder that will host the media, outside the 2 MB package.",
)
@click.option(
    "--max-size",
    type=_Override("SIZE", parse_size),
    help="Lower the quality until all the files fit in this, such as 2MB.",
)
@click.option(
    "--vendor/--no-vendor",
    default=None,
    help="web: fail if a library cannot be copied in, and never use a CDN.",
)
def export(source: Path, platform: str, output: Path, **options: Any) -> None:
    """Write a project that runs on a phone. Files that you added or changed in DIR are kept.

    The options override the scene's `export` section, and `none` turns one of its keys off.
    """
    from scene.app.export_job import export_scene
    from scene.export.report import lowered_lines

    given = {
        key: None if each == _NONE else each for key, each in options.items() if each is not None
    }
    if platform == "web" and given.get("base_url"):
        raise click.UsageError(
            "--base-url is for --to xr-frame; a site runs from any folder, so upload all of it there"
        )
    if platform != "web" and given.get("vendor"):
        raise click.UsageError("--vendor is for --to web")
    done = export_scene(source, platform, output, given, progress=progress, announce=tell)
    left_out = (f"Not carried over: {line}." for line in done.left_out)
    tell(*left_out, *done.notices, *lowered_lines(done.lowered))
    size = written_size(done.size)
    click.echo(f"Wrote {output}, {size}. Its README.md says how to open it on a phone.")
    click.echo("\n".join(done.downloads.lines()))
