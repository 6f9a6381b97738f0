"""An export's shadows: the grounds that it has, their effects, and the data for shadow-map.js."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from scene.model.effect import Effect
from scene.model.geometry import shadow_map
from scene.model.geometry.shadow_map import Ground
from scene.model.geometry.shadow_order import Patch
from scene.model.geometry.transforms import BOX_CORNERS, Floats
from scene.model.item import Item
from scene.model.lighting import Lighting

from .shadow_effects import MAP_SIDE, blur_effect, patch_effect


def by_column(matrix: Floats) -> list[float]:
    return list((matrix.T.ravel().round(9) + 0.0).tolist())


class Shadows:
    """The grounds of the shadows that are shipped.

    `shipped` has the items by their numbers, and `is_covered` says whether people hide one.
    """

    def __init__(
        self, lighting: Lighting, shipped: Mapping[int, Item], is_covered: Callable[[int], bool]
    ) -> None:
        self._lighting, self._shipped, self._is_covered = lighting, shipped, is_covered
        self.grounds = [
            ground._replace(shadows=numbers)
            for ground in lighting.grounds
            if (numbers := [number for number in ground.shadows if number in shipped])
        ]
        self.ranks = [0] * len(self.grounds)  # in the draw order
        self.patch_effects = [
            patch_effect(is_behind=any(map(is_covered, each.shadows))) for each in self.grounds
        ]
        steps = shadow_map.BLUR_STEPS if self.grounds else []
        self._blur_effects = [blur_effect(doubles=step.own is not None) for step in steps]

    @property
    def effects(self) -> dict[str, Effect]:
        return {each.name: each for each in (*self._blur_effects, *self.patch_effects)}

    @property
    def steps(self) -> list[dict[str, Any]]:
        return [
            {
                "effect": effect.name,
                "side": MAP_SIDE >> level,
                "step": [reach / MAP_SIDE, reach / MAP_SIDE, level, 0],
                "own": own or 0,
            }
            for effect, (level, reach, own) in zip(
                self._blur_effects, shadow_map.BLUR_STEPS, strict=False
            )
        ]

    def data(self, index_of: Callable[[int], int]) -> dict[str, Any]:
        """Returns the `ShadowData`. `index_of` gives the index of an item's object."""

        def caster(number: int) -> dict[str, Any]:
            item = self._shipped[number]
            return {
                "index": index_of(number),
                "box": by_column(item.extent),
                "shape": by_column(item.model_matrix if item.solid else item.shape),
                "isBehind": self._is_covered(number),
            }

        grounds = [
            {
                "matrix": by_column(ground.matrix),
                "inverse": by_column(np.linalg.inv(ground.matrix)),
                "slant": by_column(ground.slant),
                "blur": ground.blur,
                "hair": ground.hair,
                "effect": effect.name,
                "casters": [*map(caster, ground.shadows)],
                "rugs": [
                    {"index": index_of(at), "box": by_column(self._shipped[at].extent)}
                    for at in ground.rugs
                    if at in self._shipped
                ],
                "isPainted": ground.is_painted,
            }
            for ground, effect in zip(self.grounds, self.patch_effects, strict=True)
        ]
        return {"side": MAP_SIDE, "steps": self.steps, "grounds": grounds}

    def resting_patch(self, ground: Ground) -> Patch:
        """Returns a patch that lies under all of its anchor's objects at the start, for a fixed order."""
        state, members = self._lighting.start, self._lighting.members[ground.anchor]
        to_ground = np.linalg.inv(ground.matrix)
        boxes = [state.worlds[at] @ self._shipped[at].extent for at in ground.shadows]
        lifted = shadow_map.extents(ground, to_ground @ boxes).lifted
        corners = (to_ground @ state.shapes[[*members]] @ BOX_CORNERS.T)[:, :2]
        low, high = corners.min(axis=(0, 2)), corners.max(axis=(0, 2))
        return Patch(ground.matrix, 2 * low - high, 2 * high - low, ground.hair, lifted, members)
