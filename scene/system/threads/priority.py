"""Lets long work in Python stand aside for urgent work, since taking turns at the GIL slows both."""

import threading
from contextvars import ContextVar

_urgent: ContextVar["threading.Lock | None"] = ContextVar("urgent", default=None)


def yield_to(urgent: "threading.Lock") -> None:
    """Makes this thread's later calls of `give_way` wait while `urgent` is held."""
    _urgent.set(urgent)


def give_way() -> None:
    """Waits while the lock that this thread gave to `yield_to` is held, if there is one."""
    if urgent := _urgent.get():
        with urgent:
            pass
