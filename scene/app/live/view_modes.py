"""Ways to look at a scene that do not change it."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from scene.media.alpha.choose_layout import whole_asset
from scene.media.paint.patterns import grid_asset, picture_asset
from scene.model.geometry.transforms import Floats, compose
from scene.model.item import Item, QuadVisual, helper_spec
from scene.model.phone_frames import PHONE_FRAMES
from scene.model.project import Project
from scene.model.refining import refined_item
from scene.model.schema import Background, Camera
from scene.model.schema.anchors import BodyAnchor, body_numbers
from scene.model.source.document import Location
from scene.model.targets import Artwork
from scene.model.video.alpha_layout import Asset

_BACKGROUNDS = (None, "#101010", "#f0f0f0", "checker")
_FREE_VIEW_BACKGROUND = "#303038"
# A print is drawn just under its anchor's plane, so that what lies on it is drawn over it.
_UNDER = -1e-3
_GHOST = 0.25


@dataclass(frozen=True)
class ViewModes:
    """The window's viewing options, such as the matte alone or a phone frame."""

    raw: bool = False
    matte: bool = False
    free_view: bool = False
    background: str | None = None
    phone_frame: str | None = None
    masking: Location | None = None  # the object that shows faintly what its mask cuts off
    page: str | None = None  # the one print that shows while none is tracked

    def next_background(self, project: Project) -> str | None:
        choices = _BACKGROUNDS[:-1] if project.scene.background.checker else _BACKGROUNDS
        return _after(self.background, choices)

    def next_phone_frame(self) -> str | None:
        return _after(self.phone_frame, (None, *PHONE_FRAMES))

    def apply(self, project: Project) -> Project:
        """Returns the project as these modes show it."""
        if (number := project.numbers.get(self.masking)) is not None and self.masking:
            items = list(project.items)
            items[number] = refined_item(items[number], _GHOST)
            project = replace(project, items=items)
        if self.raw:
            project = replace(project, items=list(map(_with_raw_frames, project.items)))
        if self.phone_frame:
            project = project.on_a_phone(PHONE_FRAMES[self.phone_frame])
        # Without its backdrop, a tracked scene would be seen from straight above its prints.
        if self.free_view or (self.background and project.is_tracked):
            scene = project.scene.model_copy(update={"camera": _overview(self._paged(project))})
            prints = _prints(self._paged(project)) if self.free_view else []
            items = [*map(_with_its_head_seen, _without_grids(project)), *prints]
            project = replace(project, scene=scene, items=items)
        if background := self.background or (self.free_view and _FREE_VIEW_BACKGROUND):
            # One page lasts as long as its objects do, not as long as the footage of them all.
            duration = None if self.page else project.duration
            scene = project.scene.model_copy(
                update={"background": Background.model_validate(background)}
            )
            project = replace(project, scene=scene, backdrop=None).with_output(
                size=project.size, fps=project.fps, duration=duration
            )
        return project

    def resting(self, project: Project) -> dict[str | None, Floats]:
        """Returns the places of the anchors that do not rest at the origin."""
        return _side_by_side(self._paged(project)) if self.free_view else {}

    def _paged(self, project: Project) -> Project:
        prints = project.targets_by_anchor
        if self.page not in prints:
            return project
        return replace(project, targets_by_anchor={self.page: prints[self.page]})


def _after(value: str | None, choices: tuple[str | None, ...]) -> str | None:
    return choices[(choices.index(value) + 1) % len(choices)] if value in choices else choices[0]


@lru_cache(16)
def _print_asset(artwork: Artwork) -> Asset:
    rgba = np.dstack([artwork.rgb, np.full_like(artwork.grey, 255)])
    return picture_asset(f"print {id(artwork)}", rgba)


def _overview(project: Project) -> Camera:
    """Returns a camera to one side, so that things that stand on an anchor are not seen edge on."""
    if not project.scene.anchors:
        return project.scene.camera
    if not project.targets_by_anchor and body_numbers(project.scene.anchors):
        return Camera(position=(0.3, 0.15, 0.65), look_at=(0.05, 0, 0))
    if not project.targets_by_anchor:
        return Camera(position=(3, 2.5, 5), look_at=(0, 0.8, 0))
    side = max(max(target.size) for target in project.targets_by_anchor.values())
    furthest = max(abs(each[0, 3]) for each in _side_by_side(project).values())
    side = max(side, 1.5 * furthest + side / 2)
    return Camera(position=(0.5 * side, -1.3 * side, 1.5 * side), look_at=(0, 0, 0.15 * side))


def _side_by_side(project: Project) -> dict[str | None, Floats]:
    """Returns the matrix at which the free view puts each print, face and hand."""
    widths = np.array([target.size[0] for target in project.targets_by_anchor.values()])
    steps = widths + 0.25 * widths.max(initial=0)
    middles = np.cumsum(steps) - steps / 2 - steps.sum() / 2
    places: dict[str | None, Any] = {
        name: (x, 0, 0) for name, x in zip(project.targets_by_anchor, middles, strict=True)
    }
    for name, number in body_numbers(project.scene.anchors).items():
        anchor, mirrored = project.scene.anchors[name], project.scene.background.mirror
        assert isinstance(anchor, BodyAnchor)
        is_a_hand, is_second = anchor.key == "hand", number == 2 or anchor.own_side == "left"
        shift = np.array([0.28 * is_a_hand - 0.56 * is_second, -0.1 * is_a_hand, 0])
        places[name] = anchor.point.seen(mirrored=mirrored).rest + shift
    return {name: compose(place) for name, place in places.items()}


def _with_raw_frames(item: Item) -> Item:
    """Returns the item, showing its clip's frames as they are stored if it has one."""
    if not ((quad := item.quad) and quad.asset and quad.playback):
        return item
    raw = replace(quad, asset=whole_asset(quad.asset.clip), fills={}, effect=None)
    return replace(item, visual=raw)


def _with_its_head_seen(item: Item) -> Item:
    """Returns the item, as a visible grey solid if it is a head's occluder."""
    if not (item.solid and item.is_head):
        return item
    return replace(item, visual=replace(item.solid, is_occluder=False, colour=(0.55, 0.55, 0.6)))


def _without_grids(project: Project) -> list[Item]:
    """Returns the items, less the grids if the scene has prints.

    A grid is metres wide, and its axes would swamp a print. Grids come last, so no parent's index
    changes.
    """
    if not project.targets_by_anchor:
        return project.items
    return [item for item in project.items if item.asset is not grid_asset()]


def _prints(project: Project) -> list[Item]:
    """Returns a helper item that shows the artwork of each print."""
    return [
        Item(
            f"print of {name}",
            helper_spec(target.size, anchor=name, position=(0, 0, _UNDER * target.size[0])),
            ("anchors", name),
            None,
            QuadVisual(_print_asset(target)),
            anchor=name,
            helper=True,
        )
        for name, target in project.targets_by_anchor.items()
        if isinstance(target, Artwork)
    ]
