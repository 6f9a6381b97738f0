"""The `new` command."""

from pathlib import Path

import click

from scene.app.templates import TEMPLATES

from .options import PATH


@click.command(short_help="Start a project from a template.")
@click.argument("template", type=click.Choice(TEMPLATES, case_sensitive=False))
@click.argument("folder", type=PATH, required=False)
@click.option("-o", "--output", type=PATH, metavar="FOLDER", help="The same as giving FOLDER.")
def new(template: str, folder: Path | None, output: Path | None) -> None:
    """Start a project: a business card, a living poster, a stamp hunt, a figure on the floor, or you in a webcam.

    FOLDER is new or empty, and is named after the template if it is left out.
    """
    from scene.app.templates.projects import start_project

    path = start_project(template, output or folder or Path(template))
    click.echo(f'Wrote {path}. Open it with: alphastage "{path}"')
    if template == "webcam":
        click.echo(
            "It needs the models for people: the window offers them, or run `alphastage models`."
        )
