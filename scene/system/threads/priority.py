"""Lets long work in Python stand aside for urgent work, since taking turns at the GIL slows both."""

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
