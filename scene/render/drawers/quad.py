"""One drawn rectangle: a surface on a quad, with its blend state."""

from typing import Any

from panda3d import core

from scene.model.geometry.quad_cuts import MAX_CUTS
from scene.model.geometry.transforms import Floats, Triple
from scene.model.video.framing import WHOLE, Framing
from scene.render.drawer import BLEND_TAG, TINT_MASK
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
        self.is_atop = False  # whether it is also drawn in the `BlurredLayer`
        self._host, self._blend, self._is_behind = host, blend, bool(mask_inputs)
        self._pieces = [attach_quad(self.root)]
        self.finish: dict[str, bool] = {}  # the defines of its grade and of what it matches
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
        choices = surface.shader, self.is_cut, self.is_atop, self.finish, show_matte
        if not self.changed("shader", choices):
            return
        fragment, defines = surface.shader
        vertex = "quad.vert"
        if self.finish.get("BLURRED"):
            vertex, fragment = "quad.blurred.vert", "blurred.frag"
            defines = defines | {"SOFTWARE": self._host.upload == "reduced"}
        glows = self._blend in ("add", "screen")
        defines = (
            defines
            | self.finish
            | {
                "ATOP": self.is_atop,
                "BEHIND": self._is_behind,
                "CUT": self.is_cut,
                "FRAMED": self.framing != WHOLE,
                "GLOW": glows,
                "SHOW_MATTE": show_matte,
            }
        )
        self.root.set_shader(program(self._host, vertex, fragment, defines))
        is_premultiplied = surface.premultiplied or self.is_atop
        kind = self._blend if glows else "premultiplied" if is_premultiplied else "straight"
        # Light hides nothing, so only a transparent picture needs its alpha.
        keeps_alpha = glows and not (surface.deep or show_matte)
        self.root.set_attrib(
            blend_state("straight" if show_matte else kind, keeps_alpha=keeps_alpha)
        )
        self.root.set_tag(BLEND_TAG, kind)
        if kind == "screen":
            self.root.show_through(TINT_MASK)
