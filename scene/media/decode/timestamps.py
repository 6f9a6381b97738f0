"""Works out frame times from the timestamps that containers store."""

from collections.abc import Sequence
from statistics import median

import numpy as np

from scene.model.geometry.transforms import Floats
from scene.model.video.clip import FrameTimes

_BROADCAST_RATES = (24000 / 1001, 30000 / 1001, 60000 / 1001)
_USUAL_RATES = (15, 24, 25, 30, 48, 50, 60, 90, 120)
_MAX_RATE = 240


def frame_times(
    timestamps: Sequence[int], last_length: int, tick: float, nominal_fps: float = 0
) -> FrameTimes:
    """Returns the frame times for sorted timestamps, which count in units of `tick` seconds.

    Timestamps that were rounded from a steady rate are snapped back to that rate.
    """
    starts = (np.asarray(timestamps, np.int64) - timestamps[0]) * tick
    usual = median(np.diff(starts).tolist()) if len(starts) > 1 else 1 / (nominal_fps or 30)
    duration = float(starts[-1]) + (last_length * tick or usual)
    average = len(starts) / duration
    # WebM rounds to milliseconds, so frame 2 at 30 fps says 67 ms. Taken literally, it would be
    # late for t = 2/30 and every third frame would be skipped.
    if tick <= 1e-3:
        slack = np.maximum(tick * 1.001, starts * 1e-4)
        for rate in (nominal_fps, round(average), *_BROADCAST_RATES):
            slots = np.rint(starts * rate)
            count = round(duration * rate)
            is_dense = (
                0.8 * count <= len(starts) and (np.diff(slots) > 0).all() and count > slots[-1]
            )
            ends_on_time = is_dense and abs(duration - count / rate) <= 2 * slack[-1]
            if ends_on_time and (np.abs(starts - slots / rate) <= slack).all():
                return FrameTimes((slots / rate).tolist(), count / rate, rate)
    # Most variable-rate footage only leaves frames out, so the rest are snapped to the rate too.
    slots = np.rint(starts * nominal_fps)
    if 0 < nominal_fps <= 61 and (np.diff(slots) > 0).all():
        exact = slots / nominal_fps
        if np.abs(starts - exact).max() <= 1.001e-3:
            end = max(duration, exact[-1] + 1 / nominal_fps)
            return FrameTimes(exact.tolist(), end, nominal_fps)
    return FrameTimes(starts.tolist(), duration, _nominal_rate(starts, nominal_fps) or average)


def _nominal_rate(starts: Floats, declared: float) -> float | None:
    """Estimates the frame rate of variable-rate footage from its shorter gaps.

    Rendering at the average rate would lose frames where they come fastest.
    """
    gaps = np.diff(starts)
    if not len(gaps := gaps[gaps > 1 / (2 * _MAX_RATE)]):
        return None
    short = np.percentile(gaps, 10, method="lower")
    rate = float(1 / gaps[(gaps > 0.5 * short) & (gaps < 1.75 * short)].mean())
    usual = min((declared, *_USUAL_RATES), key=lambda each: abs(each - rate))
    return min(usual if abs(usual - rate) < 0.04 * rate else rate, _MAX_RATE)
