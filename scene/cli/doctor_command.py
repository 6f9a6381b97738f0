"""The `doctor` command."""

import click

from scene.model.errors import MachineError


@click.command(short_help="Check this computer, and say how to cure what fails.")
def doctor() -> None:
    """Try OpenGL, decoding, sound, cameras, fonts and the export's tools.

    It switches no camera on and uses no network. What it prints holds no user name or home
    folder, so it can be pasted into a report. It fails only if alphastage cannot work here.
    """
    from scene.app.doctor.examine import examine
    from scene.system.log import versions

    click.echo(versions())
    broken, lacking = [], 0
    for check, finding in examine():
        state = "ok" if finding.works else "optional" if check.needed_for else "FAILED"
        click.echo(f"{state:9}{check.title:10}{finding.detail}")
        if finding.works:
            continue
        if check.needed_for:
            click.echo(f"{'':19}Needed only for {check.needed_for}.")
            lacking += 1
        else:
            broken.append(check.title)
        click.echo(f"{'':19}To cure it: {finding.cure}.")
    if broken:
        raise MachineError(f"it cannot work here until this is cured: {', '.join(broken)}")
    click.echo("alphastage works here" + ", without the optional parts above" * bool(lacking) + ".")
