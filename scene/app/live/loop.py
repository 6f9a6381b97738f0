"""Paces live ticks, and ends them cleanly on Ctrl-C."""

import math
import signal
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from scene.app.frame.step import FrameStep

from .clock import Clock

TICK_SECONDS = 1 / 60


class Loop:
    """The live main loop, which ticks up to 60 times a second."""

    def __init__(self) -> None:
        self.running = True

    def stop(self) -> None:
        self.running = False

    def run(
        self, tick: Callable[[bool], None], clock: Clock, step: FrameStep, exit_after: float | None
    ) -> dict[str, Any]:
        """Ticks until stopped or for `exit_after` seconds, and returns the statistics of the run.

        `tick` is told whether it is the first, which waits for its pictures.
        """
        with ExitStack() as stack:
            for number in _stopping_signals():
                stack.callback(signal.signal, number, signal.signal(number, lambda *_: self.stop()))
            if sys.platform == "win32":
                from scene.system.terminal.console import delay_console_close

                delay_console_close()
            tick(True)
            clock.play()
            started = due = time.perf_counter()
            ticks, delays = 0, _Delays()
            while self.running and time.perf_counter() - started < (exit_after or math.inf):
                due = max(due + TICK_SECONDS, time.perf_counter())
                time.sleep(max(due - time.perf_counter(), 0))
                tick(False)
                ticks += 1
                delays.note(step.backdrop.captured_at)
            seconds, clips = time.perf_counter() - started, step.object_streams.counts()
            return {"ticks": ticks, "seconds": seconds, "clips": clips, **delays.figures()}


def _stopping_signals() -> list[int]:
    """Returns the signals that end the loop.

    A closed terminal sends SIGHUP, or SIGBREAK on Windows. Under nohup that stays ignored.
    """
    closed = [getattr(signal, name) for name in ("SIGHUP", "SIGBREAK") if hasattr(signal, name)]
    heeded = [each for each in closed if signal.getsignal(each) != signal.SIG_IGN]
    return [signal.SIGINT, signal.SIGTERM, *heeded]


class _Delays:
    """The mean latency from a backdrop picture's arrival to the end of its first draw."""

    def __init__(self) -> None:
        self._last = self._total = 0.0
        self._count = 0

    def note(self, captured_at: float) -> None:
        if captured_at != self._last:
            self._last = captured_at
            self._total += time.monotonic() - captured_at
            self._count += 1

    def figures(self) -> dict[str, Any]:
        if self._count < 2:
            return {}
        return {"backdrop": {"shown": self._count, "latency_ms": 1000 * self._total / self._count}}
