"""The events that have happened so far in the window."""

from collections.abc import Mapping

from scene.model.targets import Located
from scene.model.timing.events import Event


class EventLog:
    def __init__(self) -> None:
        self.events: list[Event] = []
        self._gestures: dict[str, str | None] = {}

    def rewind(self, time: float) -> None:
        """Going back in time undoes what came after. Going to the start undoes everything."""
        self.events = [event for event in self.events if event.time <= time and time > 0]

    def add(self, event: Event) -> None:
        # A new list, since the sound's thread may be reading the old one.
        self.events = [*(each for each in self.events if each.time <= event.time), event]

    def update_presence(self, time: float, believed: set[str], present: set[str]) -> bool:
        """Whether anything was found or lost."""
        for name in sorted(believed ^ present):
            self.add(Event(time, "found" if name in present else "lost", name))
        return believed != present

    def update_gestures(self, time: float, anchors: Mapping[str, Located]) -> None:
        for name, located in anchors.items():
            if located.gesture and located.gesture != self._gestures.get(name):
                self.add(Event(time, located.gesture, name))
            self._gestures[name] = located.gesture
