"""What the stage asks of a post pass."""

from typing import ClassVar

from panda3d import core

from scene.render.frame_state import FrameState
from scene.render.host import Host
from scene.render.programs import attach_quad, program
from scene.render.versioned import Versioned


class PostPass(Versioned):
    """Reads a premultiplied picture as `u_picture`, and writes one by drawing the quad `root`.

    A pass exists only while it is needed.
    """

    fragment: ClassVar[str]  # its fragment shader, as `program` takes it
    overscan = 1.0  # how many times wider than the output's the view that it reads must be

    def __init__(self, host: Host) -> None:
        super().__init__()
        self.root = attach_quad(core.NodePath("pass"))
        self.root.set_shader(program(host, "screen.vert", self.fragment, {}))

    @staticmethod
    def is_needed(frame: FrameState) -> bool:
        raise NotImplementedError

    def update(self, frame: FrameState) -> None:
        """Sets its shader inputs, and passes all that they depend on to `changed`."""
