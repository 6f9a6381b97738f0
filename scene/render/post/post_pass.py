"""What the stage asks of a post pass."""

from panda3d import core

from scene.render.frame_state import FrameState
from scene.render.host import Host
from scene.render.programs import attach_quad
from scene.render.versioned import Versioned


class PostPass(Versioned):
    """Reads a premultiplied picture as `u_picture`, and writes one by drawing the quad `root`.

    A pass gives `root` a shader, whose vertex half is `screen.vert`. It exists only while it is needed.
    """

    overscan = 1.0  # how many times wider than the output's the view that it reads must be

    def __init__(self, host: Host) -> None:
        super().__init__()
        self.host = host
        self.root = attach_quad(core.NodePath("pass"))

    @staticmethod
    def is_needed(frame: FrameState) -> bool:
        raise NotImplementedError

    def update(self, frame: FrameState) -> None:
        """Sets its shader inputs, and passes all that they depend on to `changed`."""
