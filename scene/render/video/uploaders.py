"""The portable ways to get a frame into textures: as its planes, or reduced to one small picture."""

from typing import Any

from numpy.typing import NDArray
from panda3d import core

from scene.model.video.clip import Picture
from scene.model.video.frame import BufferSlot

_PLANE_NAMES = ("u_luma", "u_blueDifference", "u_redDifference", "u_matte")
_Sampler = core.SamplerState


def named_planes(picture: Picture) -> dict[str, NDArray[Any]]:
    """Returns the picture's planes by the names of their samplers in `planes.glsl`."""
    arrays = [*(*picture.planes, None, None)[:3], picture.matte]
    return {name: each for name, each in zip(_PLANE_NAMES, arrays, strict=True) if each is not None}


class ArrayTexture:
    """A texture that reads an array in place. Nothing is copied until the driver takes it."""

    def __init__(self, *, smooth: bool) -> None:
        self._filter = _Sampler.FT_linear if smooth else _Sampler.FT_nearest
        self.array: NDArray[Any] | None = None  # keeps the address valid
        self.texture: core.Texture = None

    def fits(self, array: NDArray[Any]) -> bool:
        return self.array is not None and self.array.shape == array.shape

    def point_at(self, array: NDArray[Any]) -> None:
        """Makes the next draw upload `array`."""
        # The texture is as wide as the padded rows, which can change with a new decoder.
        if not self.fits(array):
            self._allocate(array)
        self.texture.set_ram_mipmap_pointer_from_int(array.ctypes.data, 0, array.nbytes)
        self.array = array

    def close(self) -> None:
        if self.texture is not None:
            self.texture.release_all()
            self.texture.clear()
        self.texture = self.array = None

    def _allocate(self, array: NDArray[Any]) -> None:
        self.close()
        texture = self.texture = core.Texture("plane")
        texture.setup_2d_texture(
            array.shape[1],
            array.shape[0],
            core.Texture.T_unsigned_short if array.itemsize == 2 else core.Texture.T_unsigned_byte,
            core.Texture.F_rgba8 if array.ndim == 3 else core.Texture.F_luminance,
        )
        texture.minfilter = texture.magfilter = self._filter
        texture.wrap_u = texture.wrap_v = _Sampler.WM_clamp


class PlaneUploader:
    """The `planes` path: Y, U, V and a matte each go into a texture as they were decoded."""

    def __init__(self) -> None:
        self.inputs: dict[str, Any] = {}  # stays the same object until a texture is replaced
        self._planes = {name: ArrayTexture(smooth="Difference" in name) for name in _PLANE_NAMES}

    def stage(self, picture: Picture) -> BufferSlot | None:
        """Does on the decoder's thread what it can of the upload, which on this path is nothing."""
        return None

    def upload(self, picture: Picture, staged: BufferSlot | None) -> None:
        for name, array in named_planes(picture).items():
            plane = self._planes[name]
            plane.point_at(array)
            if self.inputs.get(name) is not plane.texture:
                texel = "u_chromaTexel" if "Difference" in name else f"{name}Texel"
                size = 1 / array.shape[1], 1 / array.shape[0]
                self.inputs = self.inputs | {name: plane.texture, texel: size}

    def close(self) -> None:
        for plane in self._planes.values():
            plane.close()
        self.inputs = {}


class ReducedUploader(ArrayTexture):
    """The `reduced` path: one premultiplied BGRA picture, which was shrunk on the CPU."""

    def __init__(self) -> None:
        super().__init__(smooth=True)
        self._has_mipmaps = False

    def upload(self, pixels: NDArray[Any], *, mipmaps: bool) -> None:
        if mipmaps != self._has_mipmaps:
            self._has_mipmaps = mipmaps
            self.close()
        if pixels is self.array:
            return
        if not mipmaps:
            self.point_at(pixels)
            return
        # Panda3D makes no mipmaps for a texture that it is given by address.
        if not self.fits(pixels):
            self._allocate(pixels)
        self.texture.minfilter = _Sampler.FT_linear_mipmap_linear
        self.texture.set_ram_image(pixels)
        self.array = pixels
