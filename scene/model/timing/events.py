"""What happens to a scene from outside."""

from typing import NamedTuple


class Event(NamedTuple):
    time: float
    kind: str  # found, lost, tap, or a gesture
    subject: str  # an anchor's or an item's name
