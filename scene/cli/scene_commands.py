"""The commands that take a scene."""

import json
import time
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from scene.model.errors import InputError, MachineError

from .options import (
    DURATION,
    MOMENT,
    PATH,
    Number,
    Size,
    as_option,
    background_option,
    output_option,
    progress,
    tell,
)
from .startup import import_loader, while_importing

if TYPE_CHECKING:
    from scene.app.render_job import RenderJob
    from scene.model.project import Project


@click.command(short_help="Open a scene or a clip in the window (the default).")
@click.argument("source", type=PATH, metavar="SCENE|CLIP", required=False)
@click.option(
    "--webcam", is_flag=False, flag_value="0", metavar="[ID]", help="Use a camera as the backdrop."
)
@background_option
@click.option("--record", type=PATH, metavar="OUT.mp4", help="Record the live view, with sound.")
@click.option("--exit-after", type=DURATION, help="Close the window after this long.")
@click.option("--stats", type=PATH, metavar="FILE", help="Write ticks and frame counts as JSON.")
@click.option(
    "--scale",
    type=Number("factor", 0.5, 4),
    envvar="ALPHASTAGE_SCALE",
    show_envvar=True,
    help="The size of panels, text and handles, such as 1.5. The display's own if left out.",
)
def play(
    source: Path | None,
    webcam: str | None,
    background: str | None,
    record: Path | None,
    exit_after: float | None,
    stats: Path | None,
    scale: float | None,
) -> None:
    """Open a scene or a clip in the window. With no display, render it to out/NAME.mp4."""
    if source is None and webcam and Path(webcam).suffix:
        source, webcam = Path(webcam), "0"  # `--webcam scene.yaml` takes the scene for an ID.
    import_loader()
    from scene.app.load.loader import Loader, parse_background, read_document, read_or_start
    from scene.app.load.people import with_cut_outs
    from scene.media.encode.recorder import claim_recording
    from scene.system.files.atomic_write import refuse_inputs, staged

    if webcam and background:
        raise click.UsageError("--webcam and --background both set the backdrop; keep one")
    backdrop = f"webcam:{webcam}" if webcam else background
    loader = Loader(parse_background(backdrop) if backdrop else None, placeholders=True)
    document = read_or_start(source, may_be_new=not (record or exit_after or stats))
    project = while_importing(partial(loader.load, document), "scene.app.live.commands", "cv2")
    refuse_inputs([stats] if stats else [], project.inputs())
    if record:
        project = with_cut_outs(project, progress)

    from scene.app.live import commands
    from scene.app.live.session import Session
    from scene.render.window.window import NoDisplayError, Window

    with ExitStack() as stack:
        draft = stats and stack.enter_context(staged(stats))
        if record:
            claim_recording(record)
            stack.callback(_remove_if_empty, record)
            refuse_inputs([stats] if stats else [], [record])
        failure = None
        try:
            window = stack.enter_context(closing(Window(document.path.name, project.size, scale)))
        except NoDisplayError:
            if source is None:
                raise click.UsageError("There is no display, so name a scene or a clip.") from None
            if document.root is None:
                document = read_document(source)
            project = Loader(loader.background).load(document)
            figures = _play_without_display(project, record, exit_after)
        else:
            live = Session(loader, project, window, commands.COMMANDS)
            figures = live.run(exit_after, record, start_screen=source is None)
            failure = live.capture.failure
        if draft:
            draft.write_text(json.dumps(figures, indent=2) + "\n", encoding="utf-8")
    if failure and record:
        raise MachineError("the recording is incomplete")


def _remove_if_empty(path: Path) -> None:
    if path.exists() and not path.stat().st_size:
        path.unlink()


def _play_without_display(
    project: "Project", record: Path | None, exit_after: float | None
) -> dict[str, Any]:
    """Records a webcam scene or renders any other, and returns the statistics of the run."""
    from scene.app.live.headless import record_headless
    from scene.app.load.loader import refuse_webcam
    from scene.app.load.people import lacking_models, with_cut_outs
    from scene.app.render_job import RenderJob, as_conversion

    if record and project.scene.background.webcam:
        if lacking := lacking_models(project := with_cut_outs(project, progress)):
            raise InputError(*lacking)
        tell(f"There is no display, so this only records to {record}. Ctrl-C ends it.")
        return record_headless(
            project, record, exit_after, lambda _topic, text, _seconds: tell(text)
        )
    refuse_webcam(
        project, "there is no display to show it on, so add --record OUT.mp4 or use a desktop"
    )
    project = as_conversion(project)
    duration = exit_after if record or not exit_after else min(exit_after, project.duration)
    job = RenderJob(record or Path("out", f"{project.stem}.mp4"), 0, duration)
    tell(f"There is no display, so this renders to {job.output} instead.")
    started = time.perf_counter()
    clips = _render(project, job)
    return {"ticks": job.frames(project), "seconds": time.perf_counter() - started, "clips": clips}


def _render(project: "Project", job: "RenderJob") -> dict[str, dict[str, int]]:
    from scene.app import render_job

    render_job.check(project, job)
    tell(*project.notices, *render_job.notes(project, job))
    clips, notices = render_job.render(project, job, progress)
    tell(*notices)
    click.echo(f"Wrote {job.output}")
    return clips


@click.command(short_help="Render a scene to a video or to pictures, with no display.")
@click.argument("source", type=PATH, metavar="SCENE|CLIP")
@output_option("OUT", ".mp4, .webm, .mov, .gif, DIR/%04d.png or one .png.")
@click.option("--time", "moment", type=MOMENT, help="The moment of a single .png.")
@click.option("--size", type=Size(), help="Pixels, or a frame such as phone-portrait.")
@click.option("--fps", type=Number("rate", 0.01, 240), help="Frames a second.")
@click.option("--start", type=MOMENT, default=0.0, help="The time of the first frame.")
@click.option("--duration", type=DURATION, help="The length. To the scene's end if left out.")
@background_option
@click.option(
    "--tap", "taps", multiple=True, metavar="TIME:NAME", help="Tap an object then. May be repeated."
)
@click.option("--show-taps", is_flag=True, help="Draw a touch mark where each tap lands.")
@click.option("--debug", is_flag=True, help="Draw each anchor's outline, axes and patches.")
@as_option
def render(
    source: Path,
    output: Path,
    moment: float | None,
    size: tuple[int, int] | None,
    fps: float | None,
    start: float,
    duration: float | None,
    background: str | None,
    taps: tuple[str, ...],
    show_taps: bool,
    debug: bool,
    platform: str | None,
) -> None:
    """Render a scene exactly: no frame is dropped, and no display is needed. A clip is converted."""
    import_loader()
    from scene.app.load.loader import Loader, parse_background, read_document
    from scene.media.encode import writer

    writer.check_format(output)
    if moment is not None and not writer.is_single_picture(output):
        raise click.UsageError("--time is for a single .png; use --start and --duration here")
    document = read_document(source)
    if document.generated and writer.keeps_alpha(output):
        background = background or "transparent"
    loader = Loader(parse_background(background) if background else None)
    project = while_importing(partial(loader.load, document), "scene.app.render_job", "cv2")

    from scene.app.render_job import RenderJob, as_conversion

    if platform:
        from scene.app.as_web.footage import as_on_the_web

        project = as_on_the_web(project, progress)
    project = as_conversion(project.with_output(size=size, fps=fps))
    if output.suffix.lower() == ".gif" and project.fps > writer.MAX_GIF_FPS:
        fps = writer.MAX_GIF_FPS
        tell(f"Viewers slow down a GIF above {fps} fps, so that rate is used.")
    job = RenderJob(output, start if moment is None else moment, duration, debug)
    _render(_with_taps(project, taps).with_output(fps=fps, show_taps=show_taps or None), job)


def _with_taps(project: "Project", taps: tuple[str, ...]) -> "Project":
    """Returns the project with the taps of `--tap TIME:NAME` added."""
    from scene.model.schema.scene import Tap
    from scene.model.spelling import suggestion

    names = [item.name for item in project.items if not item.helper]
    added = []
    for moment, _, name in (tap.partition(":") for tap in taps):
        if name not in names:
            fault = f"there is no object {name}" if name else "write TIME:NAME"
            raise click.BadParameter(f"{fault}; {suggestion(name, names[:30])}", param_hint="--tap")
        added.append(Tap(time=MOMENT.convert(moment, None, None), object=name))
    scene = project.scene.model_copy(update={"taps": project.scene.taps + added})
    return replace(project, scene=scene)


@click.command(short_help="Validate a scene and its files without drawing.")
@click.argument("source", type=PATH, metavar="SCENE")
def check(source: Path) -> None:
    """Validate a scene and decode its files, without drawing. Lists every mistake at once."""
    import_loader()
    from scene.app.load.check import check_decoding
    from scene.app.load.loader import Loader, read_document
    from scene.app.load.people import lacking_models
    from scene.app.phone_check import check_effects

    project = Loader(strict=True).load(read_document(source))
    check_decoding(project)
    tell(*project.notices, *lacking_models(project), *check_effects(project))
    count = sum(not item.helper for item in project.items)
    click.echo(
        f"OK: {count} object{'s' * (count != 1)}, {project.size[0]}x{project.size[1]}, "
        f"{project.fps:.5g} fps, {project.duration:.5g} s"
    )


@click.command(short_help="Print the JSON Schema of scene files.")
def schema() -> None:
    """Print the JSON Schema of scene files, which gives editors completion."""
    from scene.model.schema.json_schema import json_schema

    click.echo(json.dumps(json_schema(), indent=2))


@click.command(short_help="List the cameras.")
def cameras() -> None:
    """List the cameras, with the ID that --webcam and `background: webcam:ID` take."""
    from scene.media.decode.webcam import list_cameras

    rows = [f"{device.id}  {device.name}" for device in list_cameras()]
    click.echo("\n".join(rows) or "No camera was found.")


COMMANDS = [play, render, check, cameras, schema]
