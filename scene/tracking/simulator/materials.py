"""Paints the simulator's wood and walls. Each texture repeats with no seam.

`detail` is 1 or 2, and gives the same pattern with that many times the pixels.
"""

from functools import lru_cache

import cv2
import numpy as np

from .warping import Pixels, Texture

FLOOR_SIZE = 4.8, 2.16  # the metres of one repeat, along and across the boards
GALLERY_SIZE = 9.0, 3.0
_WALL, _WARMTH = 217, (5, 0, -8)  # The tint is added, since rounding a product shows bands of hue.
_MOUNT = (243, 240, 233)
_PAINTS = (196, 92, 66), (228, 184, 104), (52, 88, 128), (96, 140, 124), (44, 48, 62), (214, 160, 140)  # fmt: skip


@lru_cache(1)
def table_top(detail: int) -> Texture:
    """Returns a top of glued oak boards."""
    shade = _boards((768 * detail, 1536 * detail), count=6, pieces=1, rings=17, contrast=0.035)
    return Texture(_oak(shade))


@lru_cache(1)
def floorboards(detail: int) -> Texture:
    shade = _boards((1024 * detail, 768 * detail), count=12, pieces=3, rings=6, contrast=0.085)
    return Texture(_oak(shade))


@lru_cache(2)
def plaster(detail: int, light: float) -> Texture:
    random, size = np.random.default_rng(5), (768 * detail,) * 2
    relief = sum(
        _noise(random, (n, n), size) * depth for n, depth in ((24, 1.6), (90, 1), (300, 0.5))
    )
    lit = (np.roll(relief, detail, axis=0) - np.roll(relief, -detail, axis=0)) * 0.011
    return Texture(_painted(light + lit + 0.005 * _noise(random, (5, 5), size)))


@lru_cache(2)
def gallery(detail: int, light: float) -> Texture:
    """Returns a wall with a skirting board and framed pictures, whose corners the tracker can follow."""
    random, metre = np.random.default_rng(3), 140 * detail
    width, height = (round(side * metre) for side in GALLERY_SIZE)
    shade: Pixels = np.ones((height, width), np.float32)
    frames = []
    for middle in np.arange(0.5, GALLERY_SIZE[0]):
        across, down = random.uniform((0.5, 0.55), (0.8, 0.95))
        left, top = middle - across / 2, GALLERY_SIZE[1] - random.uniform(1, 1.2) - down / 2
        frames.append(np.rint(np.array([left, top, left + across, top + down]) * metre).astype(int))
        x0, y0, x1, y1 = frames[-1]
        shade[y0 + 2 * detail : y1 + 3 * detail, x0:x1] = 0.7
    shade = cv2.GaussianBlur(shade, (0, 0), 2 * detail)
    above_floor = np.linspace(GALLERY_SIZE[1], 0, height, dtype=np.float32)[:, None]
    shade *= 1 - 0.1 * np.exp(-above_floor / 0.5)
    wall = _painted(shade)
    for top, colour in ((0.125, (184, 178, 170)), (0.11, (236, 233, 227)), (0.012, (120, 104, 88))):
        wall[-round(top * metre) :] = colour
    for x0, y0, x1, y1 in frames:
        wall[y0:y1, x0:x1] = (48, 42, 40) if random.random() < 0.6 else (150, 112, 76)
        rim, mount = 3 * detail, 11 * detail
        wall[y0 + rim : y1 - rim, x0 + rim : x1 - rim] = _MOUNT
        art = wall[y0 + mount : y1 - mount, x0 + mount : x1 - mount]
        art[:] = cv2.resize(_artwork(random), art.shape[1::-1], interpolation=cv2.INTER_AREA)
    return Texture(cv2.convertScaleAbs(wall, alpha=light))


def _artwork(random: "np.random.Generator") -> Pixels:
    """Paints a grid of squares, triangles and quarter circles."""
    y, x = np.mgrid[:64, :64] / 64
    shapes = x * x + y * y < 1, x > y, x < 0.5, np.hypot(x - 0.5, y - 0.5) < 0.36
    paints = np.array([*_PAINTS, _MOUNT, _MOUNT], np.uint8)

    def cell() -> Pixels:
        shape = np.rot90(shapes[random.integers(len(shapes))], int(random.integers(4)))
        return np.asarray(random.permutation(paints)[shape.astype(int)])

    return np.vstack([np.hstack([cell() for _ in range(3)]) for _ in range(4)])


def _boards(
    size: tuple[int, int], count: int, pieces: int, rings: float, contrast: float
) -> Pixels:
    """Returns the brightness of boards that run along X, each made of some pieces end to end."""
    random, board = np.random.default_rng(7), (size[0], size[1] // count)
    across = np.linspace(-1, 1, board[1], dtype=np.float32)[:, None]
    rows = []
    for _ in range(count):
        # A board is a slice through a trunk's rings, at a depth that wanders along it.
        depth = 0.45 + 0.16 * _noise(random, (3 * pieces, 1), board)
        radius: Pixels = cv2.magnitude(np.tile(across + random.uniform(-0.9, 0.9), board[0]), depth)
        radius += 0.035 * _noise(random, (7, 7), board) + 0.005 * _noise(random, (60, 30), board)
        season = radius * rings - np.floor(radius * rings)
        late_wood = season * season * season * (1 - season) * 9.5
        pores = _noise(random, (220, 9 * round(rings)), board)
        shade = 1 - late_wood * (0.085 + 0.035 * pores) + 0.024 * pores
        shade += 0.022 * _noise(random, (5, 44 // pieces), board) + 0.02 * _noise(
            random, (4, 3), board
        )
        ends = (np.arange(pieces) + random.uniform(0, 0.5, pieces)) * board[0] / pieces
        for piece in np.split(shade, ends.astype(int)[1:], axis=1):
            piece *= 1 + contrast * random.uniform(-1.7, 1.7)
            piece[:, : board[0] // 1024 * (pieces > 1)] *= 0.6
        shade[: max(board[1] // 128, 1)] *= 0.86 if pieces == 1 else 0.6
        rows.append(np.roll(shade, random.integers(board[0]), axis=1))
    return np.vstack(rows)


def _noise(random: "np.random.Generator", cells: tuple[int, int], size: tuple[int, int]) -> Pixels:
    """Returns smooth noise that repeats, with about this many cells across and down."""
    grid = random.standard_normal(cells[::-1], np.float32)
    x, y = (round(2 * side / count) for side, count in zip(size, cells, strict=True))
    padded = size[0] + 2 * x, size[1] + 2 * y
    whole = cv2.resize(np.pad(grid, 2, "wrap"), padded, interpolation=cv2.INTER_CUBIC)
    return whole[y : y + size[1], x : x + size[0]]


def _oak(shade: Pixels) -> Pixels:
    """Colours wood. Its darker parts are also redder."""
    ramp = np.linspace(0, 255 / 180, 256)[:, None] ** (0.9, 1.1, 1.35) * (176, 134, 94)
    greys = cv2.cvtColor(cv2.convertScaleAbs(shade, alpha=180), cv2.COLOR_GRAY2RGB)
    return cv2.LUT(greys, np.clip(ramp, 0, 255).astype(np.uint8)[None])


def _painted(shade: Pixels) -> Pixels:
    return cv2.merge([cv2.convertScaleAbs(shade, alpha=_WALL, beta=each) for each in _WARMTH])
