"""Records a webcam scene with no display."""

import time
from contextlib import closing
from pathlib import Path
from typing import Any

from scene.app.frame.step import FrameStep
from scene.media.audio.mixer import SoundLibrary
from scene.model.errors import MachineError
from scene.model.project import Project
from scene.render.host import headless_host

from .capture import Capture
from .clock import Clock
from .loop import Loop
from .open_scene import Say


def record_headless(
    project: Project, path: Path, exit_after: float | None, say: Say
) -> dict[str, Any]:
    """Records until Ctrl-C or for `exit_after` seconds, and returns the statistics of the run."""
    clock, loop = Clock(), Loop()
    with (
        closing(FrameStep(headless_host(), project, project.size, live=True)) as step,
        closing(Capture(step, SoundLibrary(), say)) as capture,
    ):
        capture.record_to(path)

        def tick(is_first: bool) -> None:
            if step.backdrop.camera_problem and not step.backdrop.captured_at:
                raise MachineError(step.backdrop.camera_problem)
            step.stage.resize(capture.size or step.size)
            now, drawn_at = clock.now(), time.perf_counter()
            step.advance(now, wait=is_first)
            step.stage.draw()
            capture.after_draw(now, drawn_at, playing=True)
            if capture.failure:
                loop.stop()

        figures = loop.run(tick, clock, step, exit_after)
    if capture.failure:
        raise MachineError("the recording is incomplete")
    return figures
