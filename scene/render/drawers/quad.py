"""One drawn rectangle: a surface on a quad, with its blend state."""

from typing import Any

from panda3d import core

from scene.model.geometry.quad_cuts import MAX_CUTS
from scene.model.geometry.transforms import Floats, Triple
from scene.model.video.framing import WHOLE, Framing
from scene.render.drawer import RenderItem
from scene.render.frame_state import FrameState
from scene.render.grade import Grade
from scene.render.host import Host
from scene.render.programs import attach_quad, blend_state, program, set_inputs, shared_input
from scene.render.versioned import Versioned
from scene.render.video.surface import Surface


def packed_matrices(worlds: Floats) -> list[bytes]:
    """Returns each matrix as GLSL stores it. Converting all at once keeps a moving crowd cheap."""
    data = worlds.swapaxes(-1, -2).astype("f4").tobytes()
    return [data[start : start + 64] for start in range(0, len(data), 64)]


class Quad(Versioned):
    """The nodes of one quad: one for each piece that it is cut into, which is nearly always one."""

    def __init__(
        self,
        host: Host,
        parent: core.NodePath,
        surface: Surface,
        blend: str = "normal",
        framing: Framing = WHOLE,
        mask_inputs: dict[str, Any] | None = None,
    ) -> None:
        super().__init__()
        self.surface, self.framing = surface, framing
        self.root = parent.attach_new_node("object")
        self.is_cut = False
        self._host, self._blend, self._is_behind = host, blend, bool(mask_inputs)
        self._pieces = [attach_quad(self.root)]
        self._defines: dict[str, int] = {}
        self._bound: dict[str, Any] | None = None
        world, values = shared_input(core.PTA_LMatrix4f)
        self._world = values.data.cast("B")
        opacity, self._opacity = shared_input(core.PTA_float)
        set_inputs(
            self.root,
            u_world=world,
            u_opacity=opacity,
            u_window=tuple(framing.window),
            u_corner=framing.corner,
            **mask_inputs or {},
        )

    def grade_as(self, item: RenderItem) -> None:
        """Has it take on an item's grade and light, which `finish` then keeps up to date."""
        self._grade = Grade(self.root, item.number)
        self._defines = {"GRADED": item.item.is_graded, "LIT": item.item.is_lit}

    def finish(self, frame: FrameState) -> int:
        """Brings its grade up to date, and returns `version`."""
        self.changed("grade", self._grade.update(frame))
        return self.version

    def place(self, world: bytes, opacity: float) -> None:
        """Moves and fades the quad. `world` is one of `packed_matrices`."""
        if self.changed("placement", (world, opacity)):
            self._world[:], self._opacity[0] = world, opacity

    def arrange(self, pieces: list[tuple[int, tuple[Triple, ...]]]) -> None:
        """Gives each piece its place in the draw order, and the lines that cut it."""
        if len(pieces) == len(self._pieces) == 1 and not (self.is_cut or pieces[0][1]):
            # This is the usual case, which a crowd of billboards meets for each member on every tick.
            self._pieces[0].set_bin("fixed", pieces[0][0])
            return
        self.changed("cuts", [cuts for _, cuts in pieces])
        while len(self._pieces) < len(pieces):
            self._pieces.append(attach_quad(self.root))
        while len(self._pieces) > len(pieces):
            self._pieces.pop().remove_node()
        self.is_cut = any(cuts for _, cuts in pieces)
        for node, (order, cuts) in zip(self._pieces, pieces, strict=True):
            node.set_bin("fixed", order)
            if self.is_cut:
                lines = [*cuts, *[(0.0, 0.0, 1.0)] * (MAX_CUTS - len(cuts))]
                values = [core.LVecBase4f(*line, line > (0, 0, 0)) for line in lines]
                node.set_shader_input("u_cuts", values)

    def bind_surface(self, *, show_matte: bool = False) -> None:
        """Takes on the textures and the shader that its surface has prepared."""
        surface = self.surface
        self.changed("surface", surface.version)
        if self._bound is not surface.inputs:
            self._bound = surface.inputs
            set_inputs(self.root, **surface.inputs)
        if not self.changed("shader", (surface.shader, self.is_cut, show_matte)):
            return
        fragment, defines = surface.shader
        glows = self._blend in ("add", "screen")
        defines = (
            defines
            | self._defines
            | {
                "BEHIND": self._is_behind,
                "CUT": self.is_cut,
                "FRAMED": self.framing != WHOLE,
                "GLOW": glows,
                "SHOW_MATTE": show_matte,
            }
        )
        self.root.set_shader(program(self._host, "quad.vert", fragment, defines))
        kind = self._blend if glows else "premultiplied" if surface.premultiplied else "straight"
        self.root.set_attrib(blend_state("straight" if show_matte else kind))
