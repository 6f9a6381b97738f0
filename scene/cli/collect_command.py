"""The `collect` command."""

from pathlib import Path

import click

from .options import PATH, output_option, tell


@click.command(short_help="Copy a scene and every file that it needs into one folder or .zip.")
@click.argument("source", type=PATH, metavar="SCENE")
@output_option("DIR|NAME.zip", "What to write.")
def collect(source: Path, output: Path) -> None:
    """Copy a scene and every file that it needs, so that it opens on another computer.

    It replaces nothing but an unchanged collection of the same scene.
    """
    from scene.app.collect import job
    from scene.app.load.loader import load_project

    project = load_project(source)
    tell(*project.notices)
    name, files, size = job.collect(project, output)
    count = "1 file" if files == 1 else f"{files} files"
    click.echo(f"Wrote {output}: {count}, {size / 1e6:.1f} MB. The scene in it is {name}.")
