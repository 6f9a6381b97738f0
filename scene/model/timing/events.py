"""The events that reach a scene from outside."""

from typing import NamedTuple


class Event(NamedTuple):
    """A tap, a gesture, or an anchor being found or lost, at a time of the scene."""

    time: float
    kind: str  # a key of CONDITIONS
    subject: str  # an anchor's or an item's name
