"""Arguments and exit codes. Each command imports what it needs only when it runs."""

import difflib
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from scene import __version__
from scene.model.errors import InputError, MachineError
from scene.system.terminal.native_output import hide_duplicate_class_warning
from scene.system.threads.policy import apply_thread_policy

from . import ar_commands, clip_commands, scene_commands
from .cache_command import cache
from .collect_command import collect
from .doctor_command import doctor
from .export_command import export
from .models_command import models
from .new_command import new
from .serve_command import serve


def _show_log(ctx: click.Context, _param: click.Parameter, is_wanted: bool) -> None:
    if is_wanted and "log" not in ctx.meta:
        from scene.system.log import shown

        ctx.meta["log"] = ctx.find_root().with_resource(shown())


_VERBOSE = click.Option(
    ["-v", "--verbose"],
    is_flag=True,
    expose_value=False,
    callback=_show_log,
    help="Log the driver, the cameras and the caches, for a bug report.",
)


def _has_a_desktop() -> bool:
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY"))


class _Commands(click.Group):
    """The group of commands. Any other first argument is taken as a scene or a clip to play."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        at = int(bool(args) and args[0] in _VERBOSE.opts)
        if not args[at:] and _has_a_desktop():
            args = [*args, "play"]
        elif args[at:] and args[at] not in (*self.commands, "-h", "--help", "--version"):
            near = difflib.get_close_matches(args[at], list(self.commands), 1, 0.7)
            if near and args[at].isalpha() and not Path(args[at]).exists():
                ctx.fail(f"There is no command or file {args[at]}; did you mean {near[0]}?")
            args = [*args[:at], "play", *args[at:]]
        return super().parse_args(ctx, args)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_Commands,
    commands=[
        new,
        *scene_commands.COMMANDS,
        *clip_commands.COMMANDS,
        *ar_commands.COMMANDS,
        serve,
        export,
        collect,
        models,
        cache,
        doctor,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    subcommand_metavar="SCENE | CLIP | COMMAND [ARGS]...",
)
@click.version_option(__version__, prog_name="alphastage")
def cli() -> None:
    """Preview transparent clips in 3D and in AR.

    With a scene or a clip in place of a command, it opens the window: see `play --help`. With
    nothing, it opens the start screen.
    """


for _command in (cli, *cli.commands.values()):
    _command.params.append(_VERBOSE)


def run(arguments: Sequence[str]) -> int:
    """Runs a command, and returns the exit status: 2 for a mistake in the input, 1 for other failures."""
    try:
        cli.main(list(arguments), standalone_mode=False, windows_expand_args=False)
    except click.ClickException as error:
        error.show()
        return 2
    except InputError as error:
        click.echo(str(error), err=True)
        return 2
    except click.Abort as abort:  # click wraps Ctrl-C in this, and any stray EOFError too.
        raise abort.__cause__ or abort from None
    except (MachineError, OSError, MemoryError) as error:
        click.echo(f"alphastage: {error or 'out of memory'}", err=True)
        return 1
    return 0


def main() -> None:
    """Sets up the process, runs the command in `sys.argv`, and exits."""
    apply_thread_policy()
    # pydantic would search every installed package for plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows gives pipes and files a code page, which may have no Chinese.
            is_settled = stream.isatty() or os.environ.get("PYTHONIOENCODING")
            stream.reconfigure(encoding=None if is_settled else "utf-8", errors="backslashreplace")
    hide_duplicate_class_warning()
    sys.exit(run(sys.argv[1:]))
