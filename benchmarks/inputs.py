"""Inputs for timing whole commands. Each is made once, in a process of its own.

A child inherits its parent's peak memory, so the process that times them must stay small.
"""

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from .processes import ROOT, alphastage


class Inputs:
    """Clips last two seconds, times `times`."""

    def __init__(self, folder: Path, times: int) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._times, self.frames = folder, times, 60 * times

    def _made(self, name: str, make: Callable[[Path], object]) -> Path:
        if not (path := self._folder / name).exists():
            make(path)
        return path

    def _rendered(self, name: str, text: str) -> Path:
        (scene := self._folder / f"{name}.yaml").write_text(text, encoding="utf-8")
        return self._made(
            name,
            lambda path: alphastage("render", scene, "-o", path, "--duration", 2 * self._times),
        )

    def _figures(self, name: str, background: str) -> Path:
        art = (ROOT / "assets").as_posix()
        box = "{box: [0.3, 0.6, 0.2], color: orange, position: [0.6, 0, 0], motion: spin}"
        objects = f"[{{video: {art}/flame.mp4, height: 1}}, {box}]"
        return self._rendered(name, f"background: '{background}'\nobjects: {objects}\n")

    def webm(self) -> Path:
        return self._figures("figures.webm", "transparent")

    def green(self) -> Path:
        return self._figures("green.mp4", "#18c040")

    def packed(self) -> Path:
        return self._made("packed.mp4", lambda path: alphastage("pack", self.webm(), "-o", path))

    def desk(self) -> Path:
        return self._rendered(
            "desk.mp4",
            f"background: simulator\nanchors: {{card: {{image: {(ROOT / 'assets/card.jpg').as_posix()}}}}}\n",
        )

    def room(self) -> Path:
        return self._rendered("room.mp4", "background: {simulator: room}\n")

    def person(self) -> Path:
        return self._made("person.mp4", lambda path: _python(_PERSON, path, self.frames))

    def artwork(self) -> Path:
        return self._made(
            "artwork.jpg",
            lambda path: _python(_ENLARGED, ROOT / "assets/card.jpg", path, self._times**0.5),
        )

    def boards(self) -> Path:
        return self._made("boards", lambda path: _python(_BOARDS, path, 12 * self._times))

    def photo(self) -> Path:
        """Returns a photo of 48 megapixels."""
        return self._made(
            "photo.jpg", lambda path: _python(_ENLARGED, ROOT / "assets/card.jpg", path, 20 / 3)
        )


def _python(script: str, *arguments: object) -> None:
    subprocess.run([sys.executable, "-c", script, *map(str, arguments)], cwd=ROOT, check=True)


_PERSON = """
import sys, numpy as np
from tests.support.media import write_clip
from tests.support.people import person, room
wall = room((640, 360))
poses = [person(wall, (320 + 60 * np.sin(n / 60 * 2 * np.pi), 130), 600)[0] for n in range(60)]
write_clip(sys.argv[1], [poses[n % 60] for n in range(int(sys.argv[2]))], 30, options={"crf": "20"})
"""
_BOARDS = """
import os, sys, cv2, numpy as np
os.mkdir(sys.argv[1])
squares = np.kron(np.indices((7, 10)).sum(0) % 2 * 255, np.ones((60, 60))).astype("u1")
rng, lens = np.random.default_rng(0), np.array([[1000, 0, 640], [0, 1000, 360], [0, 0, 1]])
for n in range(int(sys.argv[2])):
    turn = cv2.Rodrigues(rng.uniform(-0.5, 0.5, 3))[0]
    place = rng.uniform((-250, -80, 1200), (250, 80, 1500)) - turn @ (300, 210, 0)
    seen = lens @ np.column_stack([turn[:, :2], place])
    cv2.imwrite(f"{sys.argv[1]}/{n}.jpg", cv2.warpPerspective(squares, seen, (1280, 720), borderValue=255))
"""
_ENLARGED = """
import sys
from PIL import Image
picture, zoom = Image.open(sys.argv[1]), float(sys.argv[3])
picture.resize([round(side * zoom) for side in picture.size]).save(sys.argv[2])
"""
