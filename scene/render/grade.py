"""Gives `grade.glsl` an item's own grade and the camera's light."""

from panda3d import core

from scene.model.appearance import Appearance

from .frame_state import FrameState
from .programs import set_inputs, shared_input
from .versioned import Versioned


class Grade(Versioned):
    """The inputs of `grade.glsl` on the node of the item with that number."""

    def __init__(self, node: core.NodePath, number: int) -> None:
        super().__init__()
        self._number = number
        tint, self._tint = shared_input(core.PTA_LVecBase4f)
        gain, self._gain = shared_input(core.PTA_float)
        light, values = shared_input(core.PTA_LMatrix4f)
        self._light = values.reshape(4, 4)
        set_inputs(node, u_objectTint=tint, u_objectGain=gain, u_objectLight=light)

    def update(self, frame: FrameState) -> int:
        """Sets the inputs, and returns `version`."""
        grade = frame.items.grades[self._number]
        appearance = frame.appearances.get(self._number, Appearance())
        if self.changed(
            "values", (grade.tobytes(), appearance.light.tobytes(), appearance.saturation)
        ):
            self._tint[:], self._gain[0] = grade[:4], grade[4]
            self._light[:, :3], self._light[0, 3] = appearance.light, 1 - appearance.saturation
        return self.version
