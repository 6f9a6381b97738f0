"""The `models` command."""

import click

from .options import tell


@click.command(short_help="Get the models for faces, hands and people, once.")
def models() -> None:
    """Download Google's MediaPipe models with pip, unless they are there already.

    Nothing from the package is installed or run, and each file is checked against a pinned hash.
    They go into the cache, or into the folder that ALPHASTAGE_MODELS names.
    """
    from scene.system.cache import model_files

    if not model_files.are_whole():
        model_files.download(tell)
    click.echo(f"{model_files.DESCRIPTION} are in {model_files.folder()}:")
    for path in model_files.paths():
        click.echo(f"  {path.name}, {path.stat().st_size / 1e6:.1f} MB")
