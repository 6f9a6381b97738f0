"""How long work reports its progress."""

from collections.abc import Callable, Iterable, Iterator
from typing import Protocol, TypeVar

_T = TypeVar("_T")


class Progress(Protocol):
    def __call__(self, steps: Iterable[_T], total: int, label: str) -> Iterable[_T]: ...


def silently(steps: Iterable[_T], total: int, label: str) -> Iterable[_T]:
    return steps


class Unwanted(Exception):
    """Ends work that nobody waits for any more."""


def watched(report: Callable[[float], object], is_wanted: Callable[[], bool]) -> Progress:
    """`report` gets the share that is done."""

    def progress(steps: Iterable[_T], total: int, label: str) -> Iterator[_T]:
        for number, step in enumerate(steps):
            if not is_wanted():
                raise Unwanted
            report(number / total)
            yield step

    return progress
