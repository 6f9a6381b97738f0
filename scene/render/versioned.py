"""The one way in which the parts of a picture say that they have changed."""

from collections.abc import Hashable

_NEVER_SET = object()


class Versioned:
    """A part of the picture whose `version` grows whenever it would draw other pixels.

    A part sets OpenGL state only where `changed` says so. An input that it forgets to pass there
    is never applied either, so the mistake shows on the first frame that moves.
    """

    def __init__(self) -> None:
        self.version = 0
        self._inputs: dict[Hashable, object] = {}

    def changed(self, name: Hashable, value: object) -> bool:
        """Records one input. If it differs from last time, raises `version` and returns True."""
        if self._inputs.get(name, _NEVER_SET) == value:
            return False
        self._inputs[name] = value
        self.version += 1
        return True

    def invalidate(self) -> None:
        """Makes every input count as changed the next time it is recorded."""
        self._inputs.clear()
        self.version += 1
