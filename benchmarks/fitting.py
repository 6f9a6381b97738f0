"""Measures `export --max-size` on real clips: how close it lands, what it costs, and what is lost."""

import json
import os
import shutil
import statistics
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from PIL import Image

import scene

from .processes import alphastage

_CLIPS = (
    "bottom_seed_panda.mp4",
    "chroma_seed_panda.mp4",
    "left_alphaplayer_hearts.mp4",
    "native_hevc_puppets.mov",
    "right_castle.mp4",
    "vap_badge.mp4",
    "black_glow_lines.m4v",
    "opaque_sar_2x1.mp4",
)
_SHARES = 0.6, 0.3, 0.15  # of the media's own size
_MOMENTS = 0.3, 0.5, 0.7  # of a clip's length
_SIDE = 720


def report(folder: Path, clips: Path) -> Iterator[str]:
    """Fits each clip alone and muted, and then all in one scene. Sheets of frames go to `folder`."""
    folder = folder.absolute() / "fitting"
    for names in (*([name] for name in _CLIPS), _CLIPS):
        shutil.rmtree(work := folder / "work", ignore_errors=True)
        work.mkdir(parents=True)
        os.environ["ALPHASTAGE_CACHE"] = str(work / "cache")
        objects = [
            {"video": str(clips / name), "name": f"clip{n}", "mute": len(names) == 1}
            for n, name in enumerate(names)
        ]
        (source := work / "scene.yaml").write_text(json.dumps({"objects": objects}))
        command = "export", source, "--to", "xr-frame", "--base-url", "https://cdn.example.com"
        plain = alphastage(*command, "-o", work / "plain").cpu
        media, whole = _size(work / "plain/cdn"), _size(work / "plain")
        truths = [_frames(work, clips / name) for name in names]
        label = names[0] if len(names) == 1 else "all in one scene"
        rows = [truths[0][1]]
        for share in (1, *_SHARES):
            out, limit = work / str(share), round(whole - media * (1 - share))
            before = len([*work.glob("cache/results/clip-*")])
            extra = alphastage(*command, "-o", out, "--max-size", limit).cpu
            encodes = len([*work.glob("cache/results/clip-*")]) - before
            files = (next(out.glob(f"cdn/clip{n}.*.mp4")) for n in range(len(names)))
            made = [_frames(work, each, _packing(each)) for each in files]
            psnr = statistics.mean(map(_psnr, truths, made))
            rows.append(made[0][1])
            yield (
                f"{label} at {share:.0%}: {_size(out) / limit:.1%} of {limit / 1e6:.2f} MB, "
                f"{encodes / len(names):.1f} more encodes a clip, {extra / plain:.1f} times a plain "
                f"export's CPU more, {psnr:.1f} dB"
            )
        Image.fromarray(np.hstack(rows)).save(folder / f"{label}.png")


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def _packing(clip: Path) -> str:
    """Returns the side that an exported clip's tag gives its matte, which is where phones read it."""
    with av.open(str(clip)) as container:
        return container.metadata.get("comment", "=opaque").partition("=")[2].split()[0]


def _frames(folder: Path, clip: Path, alpha: str = "auto") -> list[np.ndarray]:
    """Draws a clip over a checkerboard, so that an error in its matte counts too."""
    data = {
        "output": {"size": [_SIDE, _SIDE]},
        "background": "checker",
        "camera": {"position": [0, 0, 0.5], "fov": 90},
        "objects": [{"video": str(clip), "alpha": alpha, "size": [1, 1]}],
    }
    (path := folder / "view.yaml").write_text(json.dumps(data))
    with scene.load(path) as renderer:
        return [renderer.frame(each * renderer.duration + 1e-3)[..., :3] for each in _MOMENTS]


def _psnr(truth: list[np.ndarray], made: list[np.ndarray]) -> float:
    return float(10 * np.log10(255**2 / np.mean((np.array(truth, float) - made) ** 2)))
