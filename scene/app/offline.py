"""Renders a project to a file. Every frame waits for its pictures, so nothing is dropped."""

import math
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from scene.media import writer
from scene.media.staging import refuse_inputs
from scene.model.errors import InputError
from scene.model.project import Project
from scene.render.host import headless_host

from .step import FrameStep

Progress = Callable[[range], Iterable[int]]


@dataclass(frozen=True)
class Job:
    output: Path
    start: float = 0.0
    duration: float | None = None

    def frames(self, project: Project) -> int:
        if writer.is_single_picture(self.output):
            return 1
        duration = self.duration or project.duration - self.start
        if duration <= 0:
            reason = (
                f"the scene ends at {project.duration:g} s, before --start; give --duration too"
            )
            raise InputError(project.document.mistake(("output", "duration"), reason))
        return max(math.ceil(duration * project.fps - 1e-3), 1)


def refuse_webcam(project: Project, remedy: str) -> None:
    if project.scene.background.webcam:
        message = f"a webcam is live, so it cannot be rendered offline; {remedy}"
        raise InputError(project.document.mistake(("background",), message))


def notes(project: Project, job: Job) -> list[str]:
    """What the user should know about this output before it is made."""
    found = []
    if project.scene.background.transparent and not writer.keeps_alpha(job.output):
        found.append("MP4 has no alpha, so the background is black; .webm, .mov and .png keep it.")
    if (stored := writer.stored_size(job.output, project.size)) != project.size:
        found.append(
            f"MP4 needs even sizes, so the picture is extended to {stored[0]}x{stored[1]}."
        )
    if writer.is_sequence(job.output):
        *_, beyond = writer.output_files(job.output, job.frames(project) + 1)
        if beyond.exists():
            found.append(f"{beyond} and any later frames are from an earlier render, and stay.")
    return found


def check(project: Project, job: Job) -> None:
    refuse_webcam(project, "give footage with --background, or record the window with --record")
    refuse_inputs(writer.output_files(job.output, job.frames(project)), project.inputs())


def render(project: Project, job: Job, progress: Progress = iter) -> dict[str, dict[str, int]]:
    """For a job that passed `check`. Returns the frames shown of each clip."""
    count = job.frames(project)
    alpha = project.scene.background.transparent and writer.keeps_alpha(job.output)
    with (
        writer.open_writer(job.output, project.size, project.fps, alpha=alpha) as write,
        closing(FrameStep(headless_host(), project, project.size)) as step,
    ):
        for number in progress(range(count)):
            write(number, step.picture_at(job.start + number / project.fps), None)
        return step.counts()
