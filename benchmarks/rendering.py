"""Four tilted clips for 10 s to mp4: us, an ffmpeg graph and MoviePy, each as a whole process."""

import importlib.util
import json
import shutil
import sys
from pathlib import Path

import av
import numpy as np

from scene.app.load.loader import load_project
from scene.model.geometry.transforms import Floats
from scene.model.timing.timeline import Timeline

from .clips import CONTENT, FPS, OUTPUT, grid_scene
from .processes import alphastage, run

_SECONDS = 10
_CHECKED_FRAME = 200
_SAME_PICTURE = 6  # mean levels; the peers' edges are harder than ours, and each has its own encode
_X264 = "-c:v libx264 -preset veryfast -crf 18 -pix_fmt yuv420p -colorspace bt709"


def _corners(scene: Path) -> Floats:
    """Returns each quad's corners in output pixels: top left, top right, bottom left, bottom right."""
    timeline = Timeline(load_project(scene))
    aspect = OUTPUT[0] / OUTPUT[1]
    camera = timeline.viewpoint(0, aspect)
    square = np.array([[-0.5, 0.5, -0.5, 0.5], [0.5, 0.5, -0.5, -0.5], [0] * 4, [1] * 4])
    clip = (
        camera.projection(aspect)
        @ camera.view()
        @ timeline.at(timeline.director.at(0, [])).shapes
        @ square
    )
    return np.asarray(((clip[:, :2] / clip[:, 3:]).swapaxes(1, 2) * (1, -1) + 1) / 2 * OUTPUT)


def _ffmpeg(clips: list[Path], corners: Floats, output: Path) -> list[str]:
    """Returns ffmpeg's command. It shrinks each clip first, the cheapest order that does not alias."""
    graph = [f"color=black:s={OUTPUT[0]}x{OUTPUT[1]}:r={FPS}[under0]"]
    for n, points in enumerate(corners):
        origin = points.min(axis=0).astype(int) // 2 * 2
        width, height = (points.max(axis=0) - origin).astype(int) // 2 * 2 + 2
        places = ":".join(f"{value:.2f}" for value in (points - origin).ravel())
        crop, scale = f"crop={CONTENT[0]}:{CONTENT[1]}", f"scale={width}:{height}:flags=area"
        graph += [
            f"[{n}:v]split[c{n}][m{n}];[c{n}]{crop}:0:0,{scale}[colour{n}]",
            # `perspective` repeats the edge, so the matte's is cleared.
            f"[m{n}]{crop}:{CONTENT[0]}:0,{scale},format=gray,fillborders=1:1:1:1:fixed[matte{n}]",
            f"[colour{n}][matte{n}]alphamerge,perspective={places}:sense=destination[quad{n}]",
            f"[under{n}][quad{n}]overlay={origin[0]}:{origin[1]}[under{n + 1}]",
        ]
    inputs = [word for clip in clips for word in ("-stream_loop", "-1", "-i", str(clip))]
    ending = f"-map [under{len(clips)}] -t {_SECONDS} {_X264}".split()
    return [
        "ffmpeg",
        "-v",
        "error",
        "-y",
        *inputs,
        "-filter_complex",
        ";".join(graph),
        *ending,
        str(output),
    ]


def _checked_frame(path: Path) -> Floats:
    with av.open(str(path)) as container:
        frames = [each for n, each in enumerate(container.decode(video=0)) if n == _CHECKED_FRAME]
        return frames[0].to_ndarray(format="gray").astype(float)


def compare(clips: list[Path], rounds: int) -> dict[str, float]:
    """Frames a second, the median of `rounds` taken in turns. A missing peer is left out."""
    folder = clips[0].parent
    scene = grid_scene(clips, folder / "tilted.yaml", rotation=[-20, 25, 0], scale=0.8)
    ours, theirs, corners = folder / "ours.mp4", folder / "theirs.mp4", _corners(scene)
    arguments = "render", scene, "-o", ours, "--duration", _SECONDS, "--background", "#000000"
    peers = {"ffmpeg graph": _ffmpeg(clips, corners, theirs)} if shutil.which("ffmpeg") else {}
    if importlib.util.find_spec("moviepy"):
        job = {
            "clips": list(map(str, clips)),
            "corners": corners.tolist(),
            "seconds": _SECONDS,
            "output": str(theirs),
        }
        peers["MoviePy"] = [sys.executable, "-m", "benchmarks.moviepy_peer", json.dumps(job)]
    seconds: dict[str, list[float]] = {name: [] for name in ("alphastage", *peers)}
    for _ in range(rounds):
        seconds["alphastage"].append(alphastage(*arguments).seconds)
        for name, command in peers.items():
            seconds[name].append(run(*command).seconds)
            error = np.abs(_checked_frame(ours) - _checked_frame(theirs)).mean()
            if error > _SAME_PICTURE:
                raise AssertionError(f"{name} drew another picture: {error:.1f} levels from ours")
    return {name: _SECONDS * FPS / float(np.median(each)) for name, each in seconds.items()}
