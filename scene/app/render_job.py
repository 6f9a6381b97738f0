"""Renders a project to a file. Every frame waits for its pictures, so nothing is dropped."""

import math
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from scene.app.frame.step import FrameStep
from scene.app.load.loader import refuse_webcam
from scene.app.load.people import with_cut_outs
from scene.media.audio.mixer import Mixer, SoundLibrary
from scene.media.audio.sound import RATE
from scene.media.encode import writer
from scene.media.report.phone_limits import phones_decode
from scene.model.errors import InputError, Mistake
from scene.model.project import Project
from scene.model.schema import Camera
from scene.model.schema.fields import MAX_OUTPUT_SIDE
from scene.model.video.alpha_layout import Asset
from scene.render.host import headless_host
from scene.system.files.atomic_write import refuse_inputs
from scene.system.terminal.progress import Progress, silently


@dataclass(frozen=True)
class RenderJob:
    """The file that a render writes, and the range of the scene that it covers, in seconds."""

    output: Path
    start: float = 0.0
    duration: float | None = None  # None for the rest of the scene
    debug: bool = False

    def frames(self, project: Project) -> int:
        """Returns the number of frames to render. Raises InputError if the range is empty."""
        if writer.is_single_picture(self.output):
            return 1
        duration = self.duration or project.duration - self.start
        if duration <= 0:
            reason = (
                f"the scene ends at {project.duration:g} s, before --start; give --duration too"
            )
            raise InputError(project.document.mistake(("output", "duration"), reason))
        return max(math.ceil(duration * project.fps - 1e-3), 1)


class RenderResult(NamedTuple):
    """What a finished render has to report."""

    clips: dict[str, dict[str, int]]  # the frame counts of each clip, by name
    notices: list[Mistake]  # the notices from tracking the backdrop, and from the taps


def _bare_clip(project: Project) -> Asset | None:
    """Returns the clip that was opened in place of a scene file, or None for a real scene."""
    return project.items[0].asset if project.document.generated else None


def as_conversion(project: Project) -> Project:
    """Returns the project with its bare clip filling the output, as in a conversion of the file.

    The output takes the clip's size and rate unless they have been given. A real scene, or a clip
    over a backdrop, is returned as it is.
    """
    asset = _bare_clip(project)
    if not asset or project.backdrop:
        return project
    shrink = min(MAX_OUTPUT_SIDE / max(asset.size), 1)
    own_size = max(round(asset.size[0] * shrink), 1), max(round(asset.size[1] * shrink), 1)
    output, times = project.scene.output, asset.clip.times
    across, down = size = output.size or own_size
    width, height = project.items[0].size
    camera = Camera(position=(0, 0, max(height, width * down / across) / 2), fov=90)
    project = replace(project, scene=project.scene.model_copy(update={"camera": camera}))
    return project.with_output(size=size, fps=output.fps or (times.fps if len(times) > 1 else None))


def _is_filled(project: Project) -> bool:
    """Returns whether an opaque bare clip covers the whole output."""
    asset = _bare_clip(project)
    if not asset or asset.layout.mode != "opaque":
        return False
    (width, height), (across, down) = asset.size, project.size
    return abs(across * height - down * width) < min(width, height)


def notes(project: Project, job: RenderJob) -> list[str]:
    """Returns the sentences that the user should read about this output before it is made."""
    found = []
    if project.scene.background.transparent and not writer.keeps_alpha(job.output):
        found.append("MP4 has no alpha, so the background is black; .webm, .mov and .png keep it.")
    stored = writer.stored_size(job.output, project.size)
    size = f"{stored[0]}x{stored[1]}"
    if stored != project.size:
        found.append(f"MP4 needs even sizes, so the picture is extended to {size}.")
    if job.output.suffix.lower() == ".mp4" and not phones_decode(stored):
        found.append(f"Phones cannot play {size}; --size makes it smaller.")
    if writer.is_single_picture(job.output) and job.duration:
        found.append("A single .png has no duration; name it like %04d.png for every frame.")
    if writer.is_sequence(job.output):
        *_, beyond = writer.output_files(job.output, job.frames(project) + 1)
        if beyond.exists():
            found.append(f"{beyond} and any later frames are from an earlier render, and stay.")
    return found


def check(project: Project, job: RenderJob) -> None:
    """Raises InputError if the scene needs a webcam, or the output would replace an input."""
    refuse_webcam(project, "give footage with --background, or record the window with --record")
    refuse_inputs(writer.output_files(job.output, job.frames(project)), project.inputs())


def open_step(
    project: Project, progress: Progress = silently, span: float | None = None
) -> FrameStep:
    """Returns a frame step that draws the project with no window.

    Cut-outs of people are made first, and the whole backdrop is tracked if anything needs that.
    `span` is the seconds that will be drawn, once and in order, if the caller knows that.
    """
    project, host, tracked_footage = with_cut_outs(project, progress), headless_host(), None
    if project.is_watched:
        from scene.app.track_job import track_backdrop

        tracked_footage = track_backdrop(project, progress)
    return FrameStep(host, project, project.size, tracked_footage=tracked_footage, span=span)


def render(project: Project, job: RenderJob, progress: Progress = silently) -> RenderResult:
    """Renders the frames and the sound of a job that has passed `check`, and writes its output."""
    count = job.frames(project)
    alpha = project.scene.background.transparent and writer.keeps_alpha(job.output)
    if job.output.suffix.lower() == ".gif" and _is_filled(project):
        alpha = False  # Only an opaque GIF can leave out the pixels that do not change.
    sounds = SoundLibrary()
    mixer = Mixer(project, sounds)
    has_sound = mixer.has_sound and writer.keeps_sound(job.output)
    with (
        closing(sounds),
        writer.open_writer(
            job.output, project.size, project.fps, alpha=alpha, sound=has_sound
        ) as write,
        closing(open_step(project, progress, count / project.fps)) as step,
    ):
        step.debug = job.debug
        for number in progress(range(count), count, "rendering") if count > 1 else range(count):
            time = job.start + number / project.fps
            picture = step.picture_at(time)
            # Samples are counted from the scene's start, so the sound of adjoining ranges joins.
            first = round(time * RATE)
            last = round((job.start + (number + 1) / project.fps) * RATE)
            events = step.events(time + 1 / project.fps)
            samples = mixer.mix(first / RATE, last - first, events) if has_sound else None
            write(number, picture, samples)
        tracked_footage = step.backdrop.tracked_footage
        notices = tracked_footage.notices() if tracked_footage else []
        return RenderResult(step.object_streams.counts(), notices + step.taps.notices())
