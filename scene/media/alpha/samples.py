"""Samples a few frames of a clip as small RGB arrays, for the detectors."""

import os
from collections import defaultdict
from contextlib import closing
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from scene.media.decode.clips import read_pictures
from scene.model.video.alpha_layout import Rect, whole_frame
from scene.model.video.clip import Clip, Picture
from scene.model.video.colour import Pixels, as_srgb

_SAMPLES = 8
# On a scale of 0 to 1, compression noise stays under CLEAR, and the eye notices VISIBLE.
CLEAR, VISIBLE = 0.025, 0.08
_GRID_POINTS = 36_000
# The budget is about a third of a second of H.264 decoding on two cores. It is counted in pixels
# rather than timed, so that every machine sees the same frames and reaches the same result.
_BUDGET_PIXELS = 200_000_000

# A grid holds the places of its columns and of its rows, from 0 to 1 across a rectangle.
Grid = tuple[NDArray[np.floating], NDArray[np.floating]]


def sample_pictures(clip: Clip) -> list[Picture]:
    """Decodes pictures that are spread over the clip, as far as a small budget allows."""
    budget = max(_BUDGET_PIXELS // (clip.width * clip.height), 2 * _SAMPLES)
    pictures = _decode(clip, _choose_frames(clip, budget, _SAMPLES))
    # Many clips open on nothing, and some stay empty for long.
    if len(clip.times) > _SAMPLES and sum(not _is_blank(clip, each) for each in pictures) < 2:
        later = _decode(clip, _choose_frames(clip, 10 * budget, 4 * _SAMPLES), skip_blank=True)
        pictures = later[:: len(later) // _SAMPLES + 1] + pictures[:2]
    return pictures


def colours(clip: Clip, pictures: list[Picture], rect: Rect, grid: Grid | None = None) -> Pixels:
    """Samples RGB from 0 to 1 on a grid over `rect`, as [picture, row, column, channel]."""
    left, top, right, bottom = rect.whole()
    across, down = grid or grid_over(rect)
    columns = left + (across * (right - left)).astype(int)
    return colours_at(clip, pictures, columns, top + (down * (bottom - top)).astype(int))


def colours_at(
    clip: Clip, pictures: list[Picture], columns: NDArray[np.int_], rows: NDArray[np.int_]
) -> Pixels:
    """Samples RGB from 0 to 1 where these columns and rows of the frame cross."""
    if clip.encoding is None:
        pixels = [picture.planes[0][np.ix_(rows, columns)][..., :3] for picture in pictures]
        rgb: Pixels = np.array(pixels, np.float32) / np.float32(255)
        return as_srgb(rgb, clip.primaries, clip.transfer)
    chroma = np.ix_(rows // clip.chroma_step[1], columns // clip.chroma_step[0])
    stored = [
        np.dstack([y[np.ix_(rows, columns)], u[chroma], v[chroma]])
        for y, u, v in (picture.planes for picture in pictures)
    ]
    matrix = clip.encoding.to_rgb().astype(np.float32)
    rgb = np.clip(np.array(stored, np.float32) @ matrix[:, :3].T + matrix[:, 3], 0, 1)
    return as_srgb(rgb, clip.primaries, clip.transfer)


def raw_levels(clip: Clip, pictures: list[Picture], rect: Rect) -> tuple[int, int] | None:
    """Returns the luma levels of clear and solid if `rect` holds a raw matte, and else None.

    A raw matte was copied straight into the luma plane, so its chroma is zero or its black is.
    """
    if not (encoding := clip.encoding):
        return None
    step, inner = 1 << (encoding.depth - 8), rect.in_chroma(clip.chroma_step)[0]
    luma = np.array([rect.crop(each.planes[0])[::5, ::5] for each in pictures]) / step
    chroma_planes = [plane for each in pictures for plane in each.planes[1:]]
    chroma = np.array([inner.crop(plane)[::5, ::5] for plane in chroma_planes]) / step
    is_bare = (chroma < 12).mean() > 0.9
    # Ringing also dips under limited range's black, but only beside pixels that are at that black.
    is_grey = (np.abs(chroma - 128) < 6).mean() > 0.9
    is_full = (luma < 4).mean() > 0.01 + ((luma > 12) & (luma < 20)).mean()
    if is_full and (is_bare or (is_grey and not encoding.full_range)):
        return 0, 256 * step - 1
    if is_bare:
        reaches_top = encoding.full_range or (luma > 250).mean() > 0.01
        return (0, 256 * step - 1) if reaches_top else (16 * step, 235 * step)
    return None


def matte_colours(
    clip: Clip, pictures: list[Picture], rect: Rect, grid: Grid | None = None
) -> Pixels:
    """Samples as `colours` does, but reads a raw matte in `rect` as plain grey."""
    if clip.encoding and (levels := raw_levels(clip, pictures, rect)):
        encoding = replace(clip.encoding, full_range=not levels[0], transfer="sdr")
        neutral = np.broadcast_to(1 << encoding.depth - 1, pictures[0].planes[1].shape)
        clip = replace(clip, encoding=encoding)
        pictures = [Picture((each.planes[0], neutral, neutral)) for each in pictures]
    return colours(clip, pictures, rect, grid)


def native_alphas(clip: Clip, pictures: list[Picture]) -> Pixels:
    """Samples the clip's own alpha, on the grid that `colours` lays over the whole frame."""
    across, down = grid_over(whole_frame(clip))
    plane = clip.matte_plane
    width, height = (plane.width, plane.height) if plane else (clip.width, clip.height)
    clear, solid = (plane.clear, plane.solid) if plane else (0, 255)
    grid = np.ix_((down * height).astype(int), (across * width).astype(int))
    values = [
        picture.planes[0][..., 3][grid] if picture.matte is None else picture.matte[grid]
        for picture in pictures
    ]
    return np.clip((np.array(values, np.float32) - clear) / (solid - clear), 0, 1)


def eroded(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Keeps the points whose four neighbours are set too, which leaves out mixed edge pixels."""
    core = mask.copy()
    core[:, 1:] &= mask[:, :-1]
    core[:, :-1] &= mask[:, 1:]
    core[:, :, 1:] &= mask[:, :, :-1]
    core[:, :, :-1] &= mask[:, :, 1:]
    return core


def brightest(rgb: Pixels) -> Pixels:
    """Returns each pixel's largest channel, much faster than numpy reduces so short an axis."""
    return np.maximum(np.maximum(rgb[..., 0], rgb[..., 1]), rgb[..., 2])


def saturation(rgb: Pixels) -> Pixels:
    """Returns each pixel's largest channel minus its smallest."""
    return brightest(rgb) + brightest(-rgb)


def grid_over(rect: Rect, points: int = _GRID_POINTS) -> Grid:
    """Returns an even grid that has about this many points."""
    step = max((rect.width * rect.height / points) ** 0.5, 1)
    columns, rows = (max(int(side / step), 1) for side in (rect.width, rect.height))
    return (np.arange(columns) + 0.5) / columns, (np.arange(rows) + 0.5) / rows


def _choose_frames(clip: Clip, budget: int, count: int) -> dict[int, set[int]]:
    """Chooses the frames to sample, grouped by the keyframe that each is decoded from.

    Frames are moved toward their keyframes until only `budget` frames have to be decoded.
    """
    groups: dict[int, list[int]] = defaultdict(list)
    spread = [int((number + 0.5) / count * len(clip.times)) for number in range(count)]
    # A clip with an alpha channel may only fade in or out.
    for frame in [0, *spread, len(clip.times) - 1] if clip.has_alpha else spread:
        groups[clip.keyframe_before(frame)].append(frame)
    reach = budget // len(groups)
    return {
        key: {key + (frame - key) * reach // max(frames[-1] - key, reach, 1) for frame in frames}
        for key, frames in groups.items()
    }


def _decode(clip: Clip, chosen: dict[int, set[int]], *, skip_blank: bool = False) -> list[Picture]:
    found = []
    for key, frames in chosen.items():
        # Small frames decode in less time than threads take to hand them over.
        useful = min(max(frames) - key, clip.width * clip.height // 1_000_000) + 1
        threads = min(os.cpu_count() or 1, 4, useful)
        with closing(read_pictures(clip, key, threads)) as pictures:
            for frame, picture in pictures:
                if frame in frames and not (skip_blank and _is_blank(clip, picture)):
                    found.append(picture)
                if frame >= max(frames):
                    break
    return found


def _is_blank(clip: Clip, picture: Picture) -> bool:
    """Tells whether each quarter is flat. The halves of an empty packed frame can still differ."""
    frame = whole_frame(clip)
    rgb = colours(clip, [picture], frame, grid_over(frame, _GRID_POINTS // 2))[0]
    rows, columns = (max(side // 2 - 1, 1) for side in rgb.shape[:2])
    quarters = [
        rgb[down, across]
        for down in (slice(rows), slice(-rows, None))
        for across in (slice(columns), slice(-columns, None))
    ]
    return all(np.abs(quarter - quarter[0, 0]).max() < 0.1 for quarter in quarters)
