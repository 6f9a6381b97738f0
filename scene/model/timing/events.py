"""What happens to a scene from outside."""

from typing import Literal, NamedTuple


class Event(NamedTuple):
    time: float
    kind: Literal["found", "lost", "tap"]
    subject: str  # an anchor's or an item's name
