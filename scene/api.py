"""The Python API: load a scene, get its frames as arrays, export it, or collect its files."""

import math
import os
from pathlib import Path
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from scene.app.collect import job
from scene.app.export_job import export_scene
from scene.app.load.loader import load_project, refuse_webcam
from scene.app.render_job import open_step
from scene.export.folder import Exported
from scene.media.encode.writer import to_rgba
from scene.model.base_url import parse_base_url
from scene.model.byte_sizes import parse_size
from scene.model.errors import InputError, Mistake
from scene.model.project import Project
from scene.system.terminal.native_output import hide_duplicate_class_warning
from scene.system.terminal.progress import silently

__all__ = ["InputError", "Renderer", "collect", "export_to", "load"]

hide_duplicate_class_warning()


class Renderer:
    """A scene that is ready to draw, with no display. Use it from one thread, and close it."""

    def __init__(self, project: Project) -> None:
        refuse_webcam(project, "use footage or a photo as the background")
        self.size = project.size
        self.fps = project.fps
        self.duration = project.duration
        self._transparent = project.scene.background.transparent
        self._step = open_step(project)

    def frame(self, time: float = 0.0) -> NDArray[np.uint8]:
        """Returns the picture at `time` seconds, as [row, column, RGBA] with straight alpha."""
        if not math.isfinite(time) or time < 0:
            raise ValueError(f"time must be zero or more seconds, not {time}")
        drawn = self._step.picture_at(time)
        return to_rgba(drawn, alpha=self._transparent)

    def close(self) -> None:
        self._step.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def load(path: str | os.PathLike[str], size: tuple[int, int] | None = None) -> Renderer:
    """Opens a scene or a bare clip. Raises `InputError`, which lists every mistake."""
    return Renderer(load_project(Path(path)).with_output(size=size))


def export_to(
    platform: Literal["web", "xr-frame"],
    path: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    base_url: str | None = None,
    max_size: int | str | None = None,
) -> Exported:
    """Does what the `export` command does, and returns what that prints. Raises `InputError`."""
    if platform not in ("web", "xr-frame"):
        raise ValueError(f"platform must be web or xr-frame, not {platform}")
    given = ("base_url", base_url, parse_base_url), ("max_size", max_size, parse_size)
    try:
        overrides = {key: parse(value) for key, value, parse in given if value is not None}
    except ValueError as error:
        raise InputError(Mistake(Path(path), None, str(error))) from error
    return export_scene(
        Path(path), platform, Path(output), overrides, progress=silently, announce=lambda _: None
    )


def collect(path: str | os.PathLike[str], output: str | os.PathLike[str]) -> job.Collected:
    """Copies a scene and all that it needs into a folder or a .zip. Raises `InputError`.

    Locations are taken out of the copies, and the result's `locations_removed` names those files.
    """
    return job.collect(load_project(Path(path)), Path(output))
