"""The OpenGL context: a window's, or a hidden one that needs no display."""

import math
import os
import sys
from functools import cache

from panda3d import core

from scene.model.errors import MachineError
from scene.system.log import log
from scene.system.terminal.advice import advice

_SETTINGS = """
textures-power-2 none
audio-library-name null
model-cache-dir
notify-level-display fatal
notify-level-x11display fatal
notify-level-egldisplay fatal
notify-level-glxdisplay fatal
notify-level-device fatal
print-pipe-types false
"""
_SOFTWARE_RENDERERS = ("llvmpipe", "softpipe", "swiftshader", "software", "basic render")


class NoOpenGLError(MachineError):
    def __init__(self) -> None:
        super().__init__(f"OpenGL is not available; {advice('opengl')}")


@cache
def configure() -> None:
    """Sets up Panda3D and Mesa, before the first context is made."""
    # llvmpipe's 8-bit filtering is no faster than its float one, and rounds chroma down.
    os.environ.setdefault("GALLIVM_PERF", "no_aos_sampling")
    core.load_prc_file_data("alphastage", _SETTINGS)


class Host:
    """Makes offscreen buffers that share one context, and draws them."""

    def __init__(self, output: core.GraphicsOutput) -> None:
        self.output = output
        self.engine = output.get_engine()
        self.gsg = output.get_gsg()
        self._has_drawn = False
        self._states = 0  # how many there were before the last collection
        pipe, gsg = output.get_pipe().get_type().name, self.gsg
        vendor, version = gsg.get_driver_vendor(), gsg.get_driver_version()
        log.info("OpenGL %s on %s by %s, through %s", version, self.renderer, vendor, pipe)
        chooser = "ALPHASTAGE_UPLOAD" if os.environ.get("ALPHASTAGE_UPLOAD") else "the driver"
        log.info("upload path: %s, going by %s", self.upload, chooser)

    @property
    def renderer(self) -> str:
        return str(self.gsg.get_driver_renderer())

    @property
    def is_software(self) -> bool:
        return any(name in self.renderer.lower() for name in _SOFTWARE_RENDERERS)

    @property
    def upload(self) -> str:
        """The path by which frames reach the driver. ALPHASTAGE_UPLOAD overrides the choice, to compare them."""
        chosen = os.environ.get("ALPHASTAGE_UPLOAD") or (
            "reduced" if self.is_software else "mapped"
        )
        can_map = sys.platform == "linux" and self.gsg.has_extension("GL_ARB_buffer_storage")
        return "planes" if chosen == "mapped" and not can_map else chosen

    @property
    def reduces_from(self) -> float:
        """How many stored pixels a screen pixel must span before frames are reduced on the CPU.

        On a GPU that saves no time, but makes the frames small enough to cache.
        """
        if self.upload == "reduced":
            return 0
        return math.inf if os.environ.get("ALPHASTAGE_UPLOAD") else 3

    @property
    def is_egl(self) -> bool:
        return "egl" in self.output.get_pipe().get_type().name.lower()

    def make_buffer(
        self, size: tuple[int, int], sort: int, properties: core.FrameBufferProperties
    ) -> core.GraphicsOutput:
        limit = self.gsg.get_max_texture_dimension()
        flags = core.GraphicsPipe.BF_refuse_window | core.GraphicsPipe.BF_resizeable
        buffer = max(size) <= limit and self.engine.make_output(
            self.output.get_pipe(),
            "target",
            sort,
            properties,
            core.WindowProperties.size(*size),
            flags,
            self.gsg,
            self.output,
        )
        if not buffer:
            raise MachineError(
                f"{self.renderer} cannot draw {size[0]}x{size[1]}; use a smaller size"
            )
        return buffer

    def draw(self) -> None:
        """Uploads what changed and draws every active buffer."""
        self.engine.render_frame()
        # Panda3D keeps every state, and so its textures, until it is told to drop those that nothing has.
        if self._states != (count := core.RenderState.get_num_states()):
            self._states = count
            core.RenderState.garbage_collect()
        self._has_drawn = True

    def native_id(self, texture: core.Texture) -> int:
        prepared = texture.prepare_now(0, self.gsg.get_prepared_objects(), self.gsg)
        return int(prepared.get_native_id())

    def make_current(self) -> None:
        """Readies the context for calls that reach the driver at once. A draw leaves it current."""
        if not self._has_drawn:
            self.draw()


@cache
def headless_host() -> Host:
    """Returns the process's one hidden context. On Linux it uses EGL, so it needs no display."""
    configure()
    host = _hidden_host("p3headlessgl") if sys.platform == "linux" else None
    if not host and sys.platform == "linux" and "DISPLAY" in os.environ:
        # NVIDIA's EGL gives up when DISPLAY is empty or stale, as it often is over ssh.
        display = os.environ.pop("DISPLAY")
        host = _hidden_host("p3headlessgl")
        os.environ["DISPLAY"] = display
    if not (host := host or _hidden_host("pandagl")):
        raise NoOpenGLError
    return host


def _hidden_host(module: str) -> Host | None:
    pipe = core.GraphicsPipeSelection.get_global_ptr().make_module_pipe(module)
    if not pipe or not pipe.is_valid():
        log.info("OpenGL: %s does not load", module)
        return None
    engine = core.GraphicsEngine.get_global_ptr()
    properties = core.FrameBufferProperties()
    properties.set_rgba_bits(8, 8, 8, 8)
    size, flags = core.WindowProperties.size(1, 1), core.GraphicsPipe.BF_refuse_window
    if not (output := engine.make_output(pipe, "host", -1000, properties, size, flags)):
        log.info("OpenGL: %s makes no buffer", module)
        return None
    engine.open_windows()
    if not (output.is_valid() and output.get_gsg().get_supports_glsl()):
        log.info("OpenGL: %s has no shaders", module)
        return None
    # Only hosted buffers are drawn into: NVIDIA raises a GL error for this one.
    output.disable_clears()
    return Host(output)
