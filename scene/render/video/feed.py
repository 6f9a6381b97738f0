"""The textures that hold one clip's current frame, plane by plane."""

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray
from panda3d import core

from scene.model.video.alpha_layout import Asset
from scene.model.video.clip import Clip, Picture
from scene.model.video.reduction import Reduced, Reduction
from scene.render.host import Host

from .mapped import Ring

_PLANE_NAMES = ("u_luma", "u_blueDifference", "u_redDifference", "u_matte")


Reducer = Callable[[Picture, Reduction], Reduced]


class Feed:
    """Every surface that shows this clip at this time reads the same textures."""

    def __init__(
        self, clip: Clip, reducer: Reducer, mapped_in: Host | None, *, shrinks: bool
    ) -> None:
        self.clip = clip
        self.shrinks = shrinks  # whether its surfaces may ask for reduced frames
        self._reducer = reducer
        self.form: frozenset[Reduction | None] | None = None
        self.prominence = 1.0
        self.is_exact = True  # If not, a frame that was kept at another size may stand in.
        # What each surface drew last. None is the planes.
        self._needs: dict[object, Reduction | None] = {}
        self.frame = 0
        self.version = 0  # counts pictures
        self.picture: Picture | None = None
        self._decoded_again: Picture | None = None
        self._planes = {name: PlaneTexture(smooth="Difference" in name) for name in _PLANE_NAMES}
        self._inputs: dict[str, Any] = {}
        self._uploaded = 0  # the version that the textures hold
        self._mapped_in = mapped_in
        self._ring: Ring | None = None

    def prepare(self, picture: Picture) -> None:
        """For a decoder's thread: does what drawing this picture is likely to need."""
        needs = list(self._needs.values())
        if (
            None in needs
            and (ring := self._ring)
            and (ticket := ring.stage(list(_arrays(picture).values())))
        ):
            picture.derived[ring] = ticket
        for reduction in needs:
            if reduction:
                self._reducer(picture, reduction)

    def slimmed(self, picture: Picture, form: Any) -> Picture:
        reduced = {each: self._reducer(picture, each) for each in form if each}
        return (
            Picture(picture.planes, picture.matte, reduced)
            if None in form
            else Picture((), None, reduced)
        )

    def need(self, surface: object, reduction: Reduction | None) -> None:
        if self._needs.get(surface, ()) != reduction:
            self._needs[surface] = reduction
            self._sum_up()

    def release(self, surface: object) -> None:
        if self._needs.pop(surface, ()) != ():
            self._sum_up()

    def reduced(self, reduction: Reduction) -> Reduced:
        assert self.picture
        return self._reducer(
            self.picture if reduction in self.picture.derived else self._whole(), reduction
        )

    def kept_size(self, asset: Asset) -> Reduction | None:
        """The largest that this frame is at hand in, if its planes are not."""
        kept = () if not self.picture or self.picture.planes else self.picture.derived
        sizes = [each for each in kept if isinstance(each, Reduction) and each.asset is asset]
        return max(sizes, key=lambda each: each.size, default=None)

    def _sum_up(self) -> None:
        """What was kept stays of use while it is hidden, or is needed at fewer sizes."""
        needs = frozenset(self._needs.values())
        if needs and not (
            self.form and needs <= self.form and (None in needs) == (None in self.form)
        ):
            self.form = needs
        sides = [max(each.size if each else (self.clip.width, self.clip.height)) for each in needs]
        self.prominence = max((min(max(side / 320, 1), 3) for side in sides), default=0)

    def _whole(self) -> Picture:
        assert self.picture
        if not self.picture.planes:
            self._decoded_again = self._decoded_again or self.picture.whole()
        return self._decoded_again or self.picture

    def show(self, picture: Picture, frame: int = 0) -> None:
        if picture is not self.picture:
            self.picture, self._decoded_again = picture, None
            self.frame = frame
            self.version += 1

    def plane_inputs(self) -> dict[str, Any]:
        """The planes as shader inputs. It is the same object until a texture is replaced."""
        assert self.picture
        if self._uploaded == self.version:
            return self._inputs
        arrays = _arrays(picture := self._whole())
        if not self._upload_mapped(picture, arrays):
            for name, array in arrays.items():
                if self._inputs.get(name) is not (
                    texture := self._planes[name].hold(array, again=True)
                ):
                    texel = "u_chromaTexel" if "Difference" in name else f"{name}Texel"
                    size = 1 / array.shape[1], 1 / array.shape[0]
                    self._inputs = self._inputs | {name: texture, texel: size}
        self._uploaded = self.version
        return self._inputs

    def close(self) -> None:
        if self._ring:
            self._ring.close()
            self._ring = None
        for plane in self._planes.values():
            plane.close()

    def _upload_mapped(self, picture: Picture, arrays: dict[str, NDArray[Any]]) -> bool:
        if not self._mapped_in or not self._uploaded:  # A still never needs a ring.
            return False
        self._mapped_in.make_current()
        ring = self._ring = self._ring or Ring(self._mapped_in, list(arrays.values()))
        ring.reclaim()
        ticket = picture.derived.pop(ring, None)
        if not ticket or not all(self._planes[name].fits(array) for name, array in arrays.items()):
            return False
        return ring.upload(ticket, [self._inputs[name] for name in arrays])


def _arrays(picture: Picture) -> dict[str, NDArray[Any]]:
    arrays = [*(*picture.planes, None, None)[:3], picture.matte]
    return {name: each for name, each in zip(_PLANE_NAMES, arrays, strict=True) if each is not None}


class PlaneTexture:
    """A texture that reads an array in place. Nothing is copied until the driver takes it."""

    def __init__(self, *, smooth: bool) -> None:
        self._filter = core.SamplerState.FT_linear if smooth else core.SamplerState.FT_nearest
        self._array: NDArray[Any] | None = None  # keeps the address valid
        self._texture: core.Texture = None
        self._mipmaps = False

    def fits(self, array: NDArray[Any]) -> bool:
        return self._array is not None and self._array.shape == array.shape

    def hold(
        self, array: NDArray[Any], *, mipmaps: bool = False, again: bool = False
    ) -> core.Texture:
        """`again` uploads it even if it is the array that was held last."""
        if array is self._array and mipmaps == self._mipmaps and not again:
            return self._texture
        # The texture is as wide as the padded rows, which can change with a new decoder.
        if not self.fits(array) or mipmaps != self._mipmaps:
            self._texture, self._mipmaps = self._make(array), mipmaps
        if mipmaps:  # Panda3D makes none for a texture that it is given by address.
            self._texture.set_minfilter(core.SamplerState.FT_linear_mipmap_linear)
            self._texture.set_ram_image(array)
        else:
            self._texture.set_ram_mipmap_pointer_from_int(array.ctypes.data, 0, array.nbytes)
        self._array = array
        return self._texture

    def close(self) -> None:
        if self._texture is not None:
            self._texture.release_all()
            self._texture.clear()
        self._texture = self._array = None

    def _make(self, array: NDArray[Any]) -> core.Texture:
        self.close()
        texture = core.Texture("plane")
        texture.setup_2d_texture(
            array.shape[1],
            array.shape[0],
            core.Texture.T_unsigned_short if array.itemsize == 2 else core.Texture.T_unsigned_byte,
            core.Texture.F_rgba8 if array.ndim == 3 else core.Texture.F_luminance,
        )
        texture.set_minfilter(self._filter)
        texture.set_magfilter(self._filter)
        texture.set_wrap_u(core.SamplerState.WM_clamp)
        texture.set_wrap_v(core.SamplerState.WM_clamp)
        return texture
