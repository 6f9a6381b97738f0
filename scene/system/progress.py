"""How long work reports its progress."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

_T = TypeVar("_T")


class Progress(Protocol):
    def __call__(self, steps: Iterable[_T], total: int, label: str) -> Iterable[_T]: ...


def silently(steps: Iterable[_T], total: int, label: str) -> Iterable[_T]:
    return steps
