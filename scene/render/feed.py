"""The textures that hold one clip's current frame, plane by plane."""

from typing import Any

from numpy.typing import NDArray
from panda3d import core

from scene.model.clip import Clip, Picture

_NEAREST, _LINEAR = core.SamplerState.FT_nearest, core.SamplerState.FT_linear


class Feed:
    """Every surface that shows this clip at this time reads the same textures."""

    def __init__(self, clip: Clip) -> None:
        self.clip = clip
        self.frame = 0
        self.version = 0  # counts uploads
        self.picture: Picture | None = None
        self.inputs: dict[str, Any] = {}
        self._textures: dict[str, core.Texture] = {}

    def show(self, picture: Picture, frame: int = 0) -> None:
        """Hands Panda3D the planes' addresses. Nothing is copied until the driver takes them."""
        if picture is self.picture:
            return
        planes = dict(
            zip(("u_luma", "u_blueDifference", "u_redDifference"), picture.planes, strict=False)
        )
        if picture.matte is not None:
            planes["u_matte"] = picture.matte
        for name, plane in planes.items():
            texture = self._texture(name, plane)
            texture.set_ram_mipmap_pointer_from_int(plane.ctypes.data, 0, plane.nbytes)
        self.picture = picture  # keeps those addresses valid
        self.frame = frame
        self.version += 1

    def close(self) -> None:
        for texture in self._textures.values():
            texture.release_all()
            texture.clear()

    def _texture(self, name: str, plane: NDArray[Any]) -> core.Texture:
        """As wide as the padded rows, which can change when a decoder is opened again."""
        height, width = plane.shape[:2]
        texture = self._textures.get(name)
        if texture is not None and (texture.get_x_size(), texture.get_y_size()) == (width, height):
            return texture
        texture = core.Texture(name)
        wide = plane.itemsize == 2
        texture.setup_2d_texture(
            width,
            height,
            core.Texture.T_unsigned_short if wide else core.Texture.T_unsigned_byte,
            core.Texture.F_rgba8 if plane.ndim == 3 else core.Texture.F_luminance,
        )
        is_chroma = name.endswith("Difference")
        texture.set_minfilter(_LINEAR if is_chroma else _NEAREST)
        texture.set_magfilter(_LINEAR if is_chroma else _NEAREST)
        texture.set_wrap_u(core.SamplerState.WM_clamp)
        texture.set_wrap_v(core.SamplerState.WM_clamp)
        self._textures[name] = texture
        texel = "u_chromaTexel" if is_chroma else f"{name}Texel"
        self.inputs = self.inputs | {name: texture, texel: (1 / width, 1 / height)}
        return texture
