"""The events that have happened so far in the window."""

from collections.abc import Mapping, Sequence

from scene.model.targets import Located
from scene.model.timing.events import Event


class EventLog:
    def __init__(self) -> None:
        self.events: list[Event] = []
        self._start = 0.0  # The backdrop counts only from this time on.
        self._gestures: dict[str, str | None] = {}

    def start_afresh(self, time: float) -> None:
        """Forgets every event, and has what the backdrop showed before `time` not count."""
        self.events, self._start = [], time

    def jump(self, time: float, known: Sequence[Event] | None) -> None:
        """Forgets the events after `time`. Going to the start forgets them all.

        If the backdrop's events are `known`, they replace all but the taps, so those that were skipped count.
        """
        self._start = self._start if self._start <= time else 0
        events = [event for event in self.events if event.time <= time and time > 0]
        if known is not None:
            start, changes = self._start, ("found", "lost")
            last = {name: kind for at, kind, name in known if at < start and kind in changes}
            shown = [Event(start, kind, name) for name, kind in last.items() if kind == "found"]
            shown += [each for each in known if start <= each.time <= time]
            taps = [each for each in events if each.kind == "tap"]
            # They are copied, since a director knows another past by its last event's identity.
            events = [Event(*each) for each in sorted(shown + taps, key=lambda each: each.time)]
        self.events = events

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
