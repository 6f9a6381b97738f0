"""How long work reports its progress."""

from collections.abc import Callable, Iterable, Iterator
from typing import Protocol, TypeVar

_T = TypeVar("_T")


class Progress(Protocol):
    """A wrapper round the steps of long work, which reports how far the work has come."""

    def __call__(self, steps: Iterable[_T], total: int, label: str) -> Iterable[_T]: ...


def silently(steps: Iterable[_T], total: int, label: str) -> Iterable[_T]:
    """Returns the steps unchanged, as a `Progress` that reports nothing."""
    return steps


class Cancelled(Exception):
    """The exception that ends work which nobody waits for any more."""


def cancellable(report: Callable[[float], object], is_wanted: Callable[[], bool]) -> Progress:
    """Returns a `Progress` that passes the finished fraction to `report`, and can be cancelled.

    The work ends with `Cancelled` once `is_wanted` returns False.
    """

    def progress(steps: Iterable[_T], total: int, label: str) -> Iterator[_T]:
        for number, step in enumerate(steps):
            if not is_wanted():
                raise Cancelled
            report(number / total)
            yield step

    return progress
