"""The events that have happened so far in the window."""

from collections.abc import Mapping

from scene.model.targets import Located
from scene.model.timing.events import Event


class EventLog:
    def __init__(self) -> None:
        self.events: list[Event] = []
        self._gestures: dict[str, str | None] = {}

    def rewind(self, time: float) -> None:
        """Forgets the events after `time`. Going to the start forgets them all."""
        self.events = [event for event in self.events if event.time <= time and time > 0]

    def add(self, event: Event) -> None:
        # The list is replaced, since the sound's thread may be reading the old one.
        self.events = [*(each for each in self.events if each.time <= event.time), event]

    def update_presence(self, time: float, believed: set[str], present: set[str]) -> bool:
        """Logs the anchors that were found or lost, and returns whether there were any."""
        for name in sorted(believed ^ present):
            self.add(Event(time, "found" if name in present else "lost", name))
        return believed != present

    def update_gestures(self, time: float, anchors: Mapping[str, Located]) -> None:
        for name, located in anchors.items():
            if located.gesture and located.gesture != self._gestures.get(name):
                self.add(Event(time, located.gesture, name))
            self._gestures[name] = located.gesture
