"""A scene as both exports see it: nodes, shipped media and effects."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from scene.model.effect import Effect
from scene.model.geometry.draw_order import draw_order
from scene.model.geometry.transforms import Floats, Viewpoint
from scene.model.item import Item, SolidVisual
from scene.model.lighting import Lighting
from scene.model.project import Project
from scene.model.screen import fills_screen
from scene.model.timing.keyframes import Track
from scene.model.timing.timeline import Timeline
from scene.model.video.framing import WHOLE, Framing

from .bodies import body_limits, cover_limits
from .effect_writer import own_effect, users_effect
from .matching import Grading, match_limits
from .media_files import MediaFile, MediaFiles
from .pins import Pins, pinned_effect
from .public_names import never_shown, with_public_names
from .ranking import back_to_front
from .shadows import Shadows
from .shown import untextured
from .text_sizes import TextSizes
from .web.tracking import followed_anchors

if TYPE_CHECKING:
    from .scores import Scores

# Any other key of a scene, such as one that turns on a post pass, is listed as not carried over.
_KNOWN_KEYS = {"version", "output", "camera", "background", "page", "anchors", "objects", "taps"}
_KNOWN_KEYS |= {"match", "light", "counters", "export"}


@dataclass
class Node:
    """An item that is exported, with the files and the effect that draw it."""

    number: int
    item: Item
    name: str  # what its files are named after
    framing: Framing = WHOLE
    children: list["Node"] = field(default_factory=list)
    texture_file: MediaFile | None = None
    effect: Effect | None = None
    player: int | None = None
    score: int | None = None  # the number of its text, if that shows counters
    textures: dict[str, str] = field(default_factory=dict)  # files, by sampler
    rank: int = 0  # in the draw order
    sound: str | None = None  # its file, unless it is in the clip's
    mask: str | None = None  # the mask of people that hides it
    grading: Grading = field(default_factory=Grading)

    @property
    def id(self) -> str:
        return f"object-{self.number}"

    @property
    def size(self) -> list[float]:
        """The width and height of the node's quad."""
        return list(np.linalg.norm(self.item.shape[:3, :2], axis=0).tolist())

    @property
    def uniforms(self) -> dict[str, tuple[float, ...]]:
        """The uniforms in which this node differs from the other users of our own effect."""
        if self.item.effect or not self.texture_file:
            return {}
        framing = self.framing
        framed = {"u_window": tuple(framing.window), "u_corner": framing.corner}
        return {"u_frameSize": self.texture_file.frame, **(framed if framing != WHOLE else {})}


def write_texts(root: Path, texts: dict[str, str]) -> None:
    for name, text in texts.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8", newline="\n")


def template(name: str, platform: str = "") -> str:
    """Reads one of a platform's template files or, with no platform, one that both share."""
    return files(__package__).joinpath(platform, "templates", name).read_text(encoding="utf-8")


def numbers(values: Any) -> str:
    return " ".join(
        f"{round(float(value), 6) + 0.0:.6f}".rstrip("0").rstrip(".") for value in values
    )


def _exported(item: Item) -> Item:
    """Returns the item with the visual that stands for its own on a phone, if any does."""
    visual = item.visual and item.visual.exported(item)
    if isinstance(visual, SolidVisual) and visual.is_occluder and visual.source:
        visual = replace(visual, model=untextured(visual.model))
    return item if visual is item.visual else replace(item, visual=visual)


class Bundle:
    """The part of an export that both platforms share. `left_out` lists what neither can do."""

    def __init__(self, project: Project, media: MediaFiles, *, is_web: bool = False) -> None:
        # The camera frames the scene as the desktop shows it, whatever is left out.
        self.timeline = Timeline(project.on_a_phone())
        self.pins = Pins(project, self.timeline, is_web=is_web)
        originals = project.items
        project = replace(project, items=[*map(_exported, originals)])
        self.media = media
        self.is_web = is_web
        self.address: Callable[[str], str] = "assets/{}".format  # a file's, as the scripts load it
        followed = followed_anchors(project, is_web=is_web)
        self.targets, self.floors, self.bodies = followed
        self.tracked, self.ground = followed.names, followed.ground
        self._lens = project.backdrop_lens if self.tracked and project.is_tracked else None
        self.viewpoint = self.viewpoint_on(project.aspect)
        self.text_sizes = TextSizes(project, self.timeline, self.tracked, self.lens_fov)
        background = project.scene.background
        # With nothing to follow, a scene still has the phone's camera where the desktop's is live or watched.
        self.shows_camera = is_web and bool(
            background.webcam or (background.is_a_place and project.covered)
        )
        self.effects: dict[str, Effect] = {}
        self.players: list[Node] = []  # the first user of each video element
        self.roots: dict[str | None, list[Node]] = {name: [] for name in (*self.tracked, None)}
        self.pinned: list[Node] = []  # the roots that are placed on the screen
        self.nodes: dict[int, Node] = {}
        exported = [number for number, item in enumerate(project.items) if self._has(item)]
        hidden, unseen = never_shown(project, exported)
        unused = hidden | {*range(len(originals))}.difference(exported)
        self.project, names = with_public_names(project, unused)
        for number in exported:
            item = self.project.items[number]
            # What never shows keeps its node for its triggers, and ships no file.
            if number in unseen:
                item = replace(item, visual=None, sound=None if number in hidden else item.sound)
            node = self.nodes[number] = Node(len(self.nodes), item, names[number])
            if item.visual and is_web and (self.tracked or self.shows_camera):
                node.mask = project.mask_of(item)
            node.grading = Grading(item.is_graded, is_web and bool(self.tracked) and item.is_lit)
            self._write_media(node, number)
            if item.spec.screen:
                self.pinned.append(node)
            elif item.is_root or item.parent not in self.nodes:
                self.roots[item.anchor if self.tracked else None].append(node)
            else:
                self.nodes[item.parent or 0].children.append(node)
        # The anchors of the objects that people cover, which only the page's camera can do.
        self.covered = {node.item.anchor for node in self.nodes.values() if node.mask}
        self.lighting = Lighting(replace(project, items=originals))
        shown = {n: node for n, node in self.nodes.items() if node.item.visual}
        self.shadows = Shadows(
            self.lighting,
            {n: node.item for n, node in shown.items()},
            lambda n: bool(shown[n].mask),
        )
        self.effects |= self.shadows.effects
        self.left_out = [
            f"{node.item.name}: a phone cannot draw this kind of object, so it is left out"
            for number, node in self.nodes.items()
            if originals[number].visual and not project.items[number].visual
        ]
        self.left_out += [*self._rank(), *self._limits(), *media.shrunk]

    @cached_property
    def scores(self) -> "Scores":
        from .scores import Scores  # Most scenes need no shaper.

        return Scores()

    def lens_fov(self, aspect: float) -> float | None:
        """Returns the field of view of the desktop's backdrop on a screen, if anchors are tracked in it."""
        return self._lens.cropped(aspect).fov if self._lens else None

    def viewpoint_on(self, aspect: float) -> Viewpoint:
        """Returns the scene's camera at the start, on a screen of this shape."""
        return self.timeline.viewpoint(0, aspect, self.lens_fov(aspect))

    def ground_from_floor(self, name: str) -> Floats:
        """Returns where the desktop has a floor, in the space of the one that the visitor places."""
        poses = self.project.floor_poses
        return np.linalg.solve(poses[self.ground], poses[name]) if poses else np.eye(4)

    def placement(self, node: Node) -> dict[str, str]:
        """Returns a node's transform when its clock starts, as markup. A motion's own node takes the scale."""
        spec, values = node.item.spec, {}
        for name in ("position", "rotation", "scale")[: 2 if node.item.waves else 3]:
            track = Track(spec.keyframes, name)
            values[name] = numbers(track.at(0) if track else getattr(spec, name))
        return values

    def _has(self, item: Item) -> bool:
        """Says whether an item is exported. The desktop's aids and what it cannot track are not."""
        is_aid = item.helper and not item.is_shadow and not (item.is_head and self.bodies)
        return not is_aid and (not self.tracked or item.anchor in self.roots)

    def _write_media(self, node: Node, number: int) -> None:
        """Gives a node its files, its effect and its video element."""
        item = node.item
        if item.asset:
            # What a frame's round corners hide depends on the screen.
            framing = Framing(item.framing.window) if fills_screen(item) else item.framing
            pixels = self.pins.pixels(number) if item.screen else None
            if item.quad and item.quad.drawing and not pixels:
                pixels = self.text_sizes.pixels(number)
            node.texture_file = self.media.texture_file(
                node.name, item, framing, self.project.fps, pixels
            )
            if pixels and (counting := self.project.counting.get(number)):
                node.score = self.scores.add(counting, pixels)
            node.framing = framing._replace(window=node.texture_file.window)
            node.effect = self._effect(node, number)
            node.textures = {
                key: self.media.texture(key, rgba)
                for key, rgba in (item.effect.textures if item.effect else {}).items()
            }
        if item.sound and item.sound.volume:
            node.sound = self.media.sound(node.name, item)
        if node.texture_file and node.texture_file.placeholder:
            twin = next(
                (each for each in self.players if self._plays_with(each, node, number)), None
            )
            node.player = twin.player if twin else len(self.players)
            self.players += [] if twin else [node]

    def _plays_with(self, other: Node, node: Node, number: int) -> bool:
        """Says whether two nodes always show the same frame, and so can share a video element."""
        clocks, index = self.timeline.director.clock_of, self.project.items.index(other.item)
        mine, theirs = node.item.playback, other.item.playback
        return bool(
            mine
            and theirs
            and mine.key == theirs.key
            and other.texture_file == node.texture_file
            and other.item.until == node.item.until
            and clocks[index] == clocks[number]
        )

    def _effect(self, node: Node, number: int) -> Effect:
        item = node.item
        assert node.texture_file and item.quad
        if item.effect:
            above = [self.project.items[each].spec for each in self.project.lineage(number)]
            fades = any(spec.opacity < 1 or Track(spec.keyframes, "opacity") for spec in above)
            effect = users_effect(
                item.effect,
                f"effect-{node.number}",
                node.grading,
                fades=fades,
                is_behind=bool(node.mask),
            )
        else:
            effect = own_effect(
                node.texture_file.layout,
                "shadow" if item.is_shadow else item.quad.blend,
                node.texture_file.frame,
                node.grading,
                framed=node.framing != WHOLE or fills_screen(item),
                is_behind=bool(node.mask) and not item.is_shadow,
            )
        effect = pinned_effect(effect) if item.screen else effect
        return self.effects.setdefault(effect.name, effect)

    def _rank(self) -> Iterator[str]:
        """Sets the draw order as first seen, from the scene's camera or from in front of each print.

        Yields a note for each quad that the desktop cuts.
        """
        scene_state = self.lighting.start
        rank = 0
        for anchor in self.roots:
            members = [
                n
                for n, node in self.nodes.items()
                if node.item.visual
                and not (node.item.is_shadow or node.item.screen)
                and (not self.tracked or node.item.anchor == anchor)
            ]
            solids = [n for n in members if self.nodes[n].item.solid]
            members = [n for n in members if self.nodes[n].texture_file]
            camera = Viewpoint((0, 1.5, 2.5), (0, 0, 0), 60) if anchor else self.viewpoint
            if anchor in self.bodies:
                camera = Viewpoint((0, 0, 0.5), (0, 0, 0), 60)
            elif anchor in self.targets:
                side = self.targets[anchor].size[0]
                camera = Viewpoint((0, -1.5 * side, 2.5 * side), (0, 0, 0), 45)
            seen_from = np.array(camera.position), camera.projection(1) @ camera.view()
            patches = {
                index: self.shadows.resting_patch(ground)
                for index, ground in enumerate(self.shadows.grounds)
                if not self.tracked or ground.anchor == anchor
            }
            for each in back_to_front(scene_state.shapes, members, solids, patches, *seen_from):
                if each < 0:
                    self.shadows.ranks[~each] = rank
                else:
                    self.nodes[each].rank = rank
                rank += 1
            order = draw_order(scene_state.shapes[members], *seen_from)
            for name in dict.fromkeys(
                self.nodes[members[piece.quad]].item.name for piece in order if piece.cuts
            ):
                yield f"{name} passes through or between other quads, and is drawn wholly before or after each"

    @property
    def _may_use_webxr(self) -> bool:
        """Whether the page may leave its floor to WebXR, as `chooseView` in main.js decides."""
        return bool(self.floors and not self.targets and not self.covered)

    @property
    def _followed(self) -> str:
        if self.is_web:
            return "pictures and the floor, or faces and hands if there are no pictures"
        return "pictures, or else faces or hands, whichever is first, or else the floor"

    def _limits(self) -> Iterator[str]:
        """Yields a note for each part of the scene that a phone does differently."""
        project, scene = self.project, self.project.scene
        for name, anchor in scene.anchors.items():
            if name in self.floors:
                if name == self.ground and self.floors[name].gives(
                    "through", "origin", "turn", "roll"
                ):
                    yield f"anchor {name}: on a phone the visitor places it with a tap, not the spots picked here"
                continue
            if name in self.bodies:
                if self.is_web:
                    continue
                yield from body_limits(name, self.bodies[name])
            if name not in self.tracked:
                fate = (
                    "its objects are left out"
                    if self.tracked
                    else "its objects rest at the origin of a plain 3D scene"
                )
                yield f"anchor {name} is a {anchor.label}, and this export follows {self._followed}: {fate}"
            elif not self.is_web and (
                not anchor.hide_when_lost or "grace" in anchor.model_fields_set
            ):
                yield f"anchor {name}: the phone's tracker decides when it is lost, and always hides its objects"
        background = scene.background
        is_replaced = background.is_a_place or (background.checker and not self.is_web)
        if is_replaced and not self.tracked and not self.shows_camera:
            yield "the backdrop is replaced by a plain colour"
        has_mirror = self.bodies or (self.shows_camera and not self.tracked)
        if (background.mirror and not has_mirror) or scene.camera.calibration:
            yield "the mirror and the calibration are for the desktop's camera only"
        if self.bodies and not background.mirror:
            yield "the phone's front camera is a mirror, and this scene's backdrop is not; preview with mirror: true"
        for item in (node.item for node in self.nodes.values()):
            if item.spec.behind == "people" and not self.is_web:
                yield f"{item.name}: people and fingers do not cover it on a phone"
        if self.covered:
            yield from cover_limits(has_prints=bool(self.covered & {*self.targets}))
        if self.tracked:
            yield from match_limits((n.item for n in self.nodes.values()), is_web=self.is_web)
        if any(node.grading.is_lit for node in self.nodes.values()) and self._may_use_webxr:
            yield "match: in WebXR, as on Android, objects on the floor keep their own light"
        for key in sorted(scene.model_fields_set - _KNOWN_KEYS):
            yield f"{key} has no effect on a phone"
        if project.scene.taps:
            yield "scripted taps are for offline renders only"
