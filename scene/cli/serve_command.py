"""The `serve` command."""

from pathlib import Path

import click

from .options import PATH, progress


@click.command(short_help="Show a scene on a phone, and follow its edits.")
@click.argument("source", type=PATH, metavar="SCENE")
@click.option(
    "--host",
    metavar="H",
    help="The address to listen on. By default, this computer's on the local network.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="P",
    help="By default, the first that is free from 8443. 0 takes any.",
)
def serve(source: Path, host: str | None, port: int | None) -> None:
    """Serve the web export over HTTPS, with a QR code to scan. Saved edits reach every open phone."""
    from scene.app.serve.terminal import serve_scene

    serve_scene(source, host, port, progress)
