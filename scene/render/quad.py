"""One drawn object: a surface on a quad, with its blend state."""

from typing import Any

from panda3d import core

from scene.model.geometry.quad_cuts import MAX_CUTS
from scene.model.geometry.transforms import Floats, Triple
from scene.model.video.framing import WHOLE, Framing
from scene.render.video.surface import Surface

from .host import Host
from .programs import attach_quad, blend_state, program, set_inputs, shared_input

Style = tuple[str, dict[str, int]]


def packed_matrices(worlds: Floats) -> list[bytes]:
    """As GLSL stores them. Converting all at once keeps a moving crowd cheap."""
    data = worlds.swapaxes(-1, -2).astype("f4").tobytes()
    return [data[start : start + 64] for start in range(0, len(data), 64)]


class Quad:
    """It has a node for each piece that it is cut into, which is nearly always one."""

    def __init__(
        self,
        host: Host,
        parent: core.NodePath,
        surface: Surface,
        blend: str,
        framing: Framing = WHOLE,
        cover_inputs: dict[str, Any] | None = None,
    ) -> None:
        self.surface = surface
        self._host = host
        self._blend = blend
        self.framing = framing
        self.root = parent.attach_new_node("object")
        self._pieces = [attach_quad(self.root)]
        self._style: tuple[Style, bool, bool] | None = None
        self._inputs: dict[str, Any] | None = None
        self._is_cut, self._is_behind = False, bool(cover_inputs)
        world, values = shared_input(core.PTA_LMatrix4f)
        self._world = values.data.cast("B")
        opacity, self._opacity = shared_input(core.PTA_float)
        set_inputs(
            self.root,
            u_world=world,
            u_opacity=opacity,
            u_window=tuple(framing.window),
            u_corner=framing.corner,
            **cover_inputs or {},
        )
        self._placement: tuple[bytes, float] | None = None

    @property
    def state(self) -> tuple[object, ...] | None:
        """Stays equal for as long as it draws the same pixels. None if it is in pieces, or behind people."""
        return (
            None
            if self._is_cut or self._is_behind
            else (self._placement, self._style, self.surface.feed.version)
        )

    def place(self, world: bytes, opacity: float) -> None:
        """`world` is one of `packed_matrices`."""
        if self._placement != (world, opacity):
            self._placement = world, opacity
            self._world[:], self._opacity[0] = world, opacity

    def arrange(self, pieces: list[tuple[int, tuple[Triple, ...]]]) -> None:
        """Each piece's place in the draw order, and its cuts."""
        if len(pieces) == len(self._pieces) == 1 and not (self._is_cut or pieces[0][1]):
            # The usual case, which a crowd of billboards meets for each member on every tick.
            self._pieces[0].set_bin("fixed", pieces[0][0])
            return
        while len(self._pieces) < len(pieces):
            self._pieces.append(attach_quad(self.root))
        while len(self._pieces) > len(pieces):
            self._pieces.pop().remove_node()
        self._is_cut = any(cuts for _, cuts in pieces)
        for node, (order, cuts) in zip(self._pieces, pieces, strict=True):
            node.set_bin("fixed", order)
            if self._is_cut:
                lines = [*cuts, *[(0.0, 0.0, 1.0)] * (MAX_CUTS - len(cuts))]
                values = [core.LVecBase4f(*line, line > (0, 0, 0)) for line in lines]
                node.set_shader_input("u_cuts", values)

    def dress(self, style: Style, *, show_matte: bool = False) -> None:
        """Takes on the shader that its surface chose for this frame."""
        if self._inputs is not self.surface.inputs:
            self._inputs = self.surface.inputs
            set_inputs(self.root, **self._inputs)
        if self._style == (style, self._is_cut, show_matte):
            return
        self._style = style, self._is_cut, show_matte
        fragment, defines = style
        glows = self._blend in ("add", "screen")
        defines = defines | {
            "BEHIND": self._is_behind,
            "CUT": self._is_cut,
            "FRAMED": self.framing != WHOLE,
            "GLOW": glows,
            "SHOW_MATTE": show_matte,
        }
        self.root.set_shader(program(self._host, "quad.vert", fragment, defines))
        kind = (
            self._blend if glows else "premultiplied" if self.surface.premultiplied else "straight"
        )
        self.root.set_attrib(blend_state("straight" if show_matte else kind))
