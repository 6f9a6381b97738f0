"""Lets long work in Python stand aside for urgent work, since taking turns at the GIL slows both."""

import sys
import threading
from contextvars import ContextVar

_urgent: ContextVar["threading.Lock | None"] = ContextVar("urgent", default=None)


def yield_to(urgent: "threading.Lock") -> None:
    """From now on, this thread's `give_way` waits while that lock is held."""
    _urgent.set(urgent)


def give_way() -> None:
    if urgent := _urgent.get():
        with urgent:
            pass


def take_quick_turns(seconds: float = 2e-4) -> None:
    """Beside a thread that runs Python for long, others would wait 5 ms after every NumPy call."""
    sys.setswitchinterval(min(sys.getswitchinterval(), seconds))
