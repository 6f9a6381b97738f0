"""Plans the simulator's film of a scene, and gives it to the project as its footage."""

import bisect
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from scene.media.alpha.choose_layout import backdrop_asset
from scene.media.pictures.stills import load_on_paper
from scene.model.errors import Mistake
from scene.model.geometry.lens import Lens
from scene.model.geometry.transforms import Floats
from scene.model.project import DEFAULT_FPS, Project
from scene.model.schema import Background, PlaneAnchor
from scene.model.timing.events import Event
from scene.model.video.alpha_layout import Asset
from scene.model.video.clip import Clip, FrameTimes, Picture
from scene.system.cache.digests import code_digest
from scene.tracking.locator import Setup
from scene.tracking.simulator import framing
from scene.tracking.simulator.film import ENCODING, Simulator
from scene.tracking.simulator.paths import (
    EYE_HEIGHT,
    SURFACE_FROM_ROOM,
    Orbit,
    Walk,
    lens_for,
)
from scene.tracking.simulator.plan import (
    CHANGE_SECONDS,
    LOOP_SECONDS,
    FilmPlan,
    Photo,
    Print,
    Spread,
)

from .books import is_a_book
from .design import play_times, reaches, shadow_of

_DEFAULT_SIZE = 960, 540  # Smaller outputs are filmed this large too, for the tracker's sake.
_LONGEST_SIDE = 3840
_WIDEST = 8  # A narrower strip would lose any design to the shake of the hand.
_SLOWEST_RATE = 24  # A slower film would move too far between frames to be followed.
_ANGLES = {"table": 48.0, "wall": 90.0, "room": 35.0}
_PHOTO_SWAY = 0.3  # A photo has nothing beyond its edges, and what stands in it is flat.
_PAGE_SECONDS = (
    3.0,
    30.0,
)  # the least and the most that a page stays, unless the scene has a duration
_BRIEFEST_PAGE = 0.7
_WALL_DEPTH = 2.2
_BARELY = 0.7  # the `trackability` below which a print may not be found
_STEEPEST_WALK = 75
_LOWEST_ANGLE = 33.0


def load_photo(path: Path) -> Photo:
    picture = load_on_paper(path)
    if (shrink := min(picture.size) // _LONGEST_SIDE) > 1:
        picture = picture.reduce(shrink)
    return Photo(np.asarray(picture))


def frame_size(output: tuple[int, int] | None) -> tuple[int, int]:
    """Returns the size that an output is filmed at. Its sides are even, for the chroma."""
    shape = output or _DEFAULT_SIZE
    scale = min(max(max(shape), _DEFAULT_SIZE[0]), _LONGEST_SIDE) / max(shape)
    width, height = (max(2 * math.ceil(scale * side / 2 - 0.01), 240) for side in shape)
    return width, height


class Mockup:
    """The design of one version of a scene, which is filmed for any output's size, rate and length."""

    def __init__(self, project: Project, photo: Photo | None) -> None:
        scene, self._project = project.scene, project
        self._background, self._targets = scene.background, project.targets_by_anchor
        self._planes = {n: a for n, a in scene.anchors.items() if isinstance(a, PlaneAnchor)}
        # A scene whose anchors are not prints needs a floor and walls, which only the room has.
        needs_room = scene.anchors and not self._targets
        self._place = "room" if needs_room else self._background.simulator or "table"
        self._photo = None if self._place == "room" else photo
        self._is_a_walk = self._place == "room" and bool(self._planes or not self._targets)
        angle = self._background.angle or _ANGLES[self._place]
        sway = _PHOTO_SWAY * math.sin(math.radians(angle)) if self._photo else 1
        self._orbit = Orbit(self._place == "wall", angle, sway)
        self._told: set[Mistake] = set()

    def stands_for(self, other: "Mockup") -> bool:
        """Says whether only objects differ between the two, so that the editor may keep this one's film."""
        return self._setting == other._setting

    @property
    def _setting(self) -> object:
        planes = {name: (each.plane, each.camera_height) for name, each in self._planes.items()}
        return self._background, self._place, self._photo, self._targets, planes

    def __call__(self, project: Project) -> Project:
        """Returns the project with a film for its output, and with the notices about that."""
        output = project.scene.output
        size, fps = frame_size(output.size), output.fps or DEFAULT_FPS
        width, height = output.size or size
        aspect = min(max(width / height, 1 / _WIDEST), _WIDEST)
        lens, groups = lens_for(size).cropped(aspect), self._groups()
        prints = [self._laid_out(names, aspect) for names in groups]
        paths: Sequence[Orbit | Walk]
        distances: dict[str, float] = {}
        if self._is_a_walk:
            walk, cut, depth, distances = self._walk(lens, prints)
            paths = [walk] * len(groups)
        else:
            paths, cut, depth = self._orbits(lens, prints)
        *starts, seconds = self._schedule(groups, output.duration)
        spreads = map(Spread, ((*each.values(),) for each in prints), paths, starts)
        rate = fps * math.ceil(_SLOWEST_RATE / fps - 0.01)
        shadow = shadow_of(self._project, next(iter(self._targets), None))
        plan = FilmPlan(self._place, size, (*spreads,), rate, seconds, depth, shadow, self._photo)
        # The sound's keys are reset, so that a change of volume does not film it again.
        background = project.scene.background.model_copy(update={"volume": 0, "mute": False})
        remarks = self._remarks(plan, lens, cut, output.duration)
        notices = [project.document.mistake(("background",), text) for text in remarks]
        kept = [each for each in project.notices if each not in self._told]
        self._told.update(notices)
        backdrop = _filmed(Film(plan, (*distances.items(),), (*map(tuple, groups),)), background)
        eye = paths[0].poses(np.zeros(1))[0, :3, 3]
        view = round(float(np.linalg.norm(eye)), 3), round(paths[0].angle, 1)
        return replace(project, backdrop=backdrop, notices=kept + notices, film_view=view)

    def _groups(self) -> list[list[str]]:
        """Returns the names of the prints that are in view together, in the order that they come."""
        names, targets = list(self._targets), list(self._targets.values())
        sides = [max(each.size) for each in targets] or [1.0]
        are_apart = is_a_book(self._project) or max(sides) > 4 * min(sides)
        # Copies of one print are told apart only while they are in view together.
        has_copies = len(set(targets)) < len(targets)
        usual = "in-turn" if are_apart and not has_copies else "together"
        is_in_turn = names and (self._background.prints or usual) == "in-turn"
        return [[name] for name in names] if is_in_turn else [names]

    def _laid_out(self, names: list[str], aspect: float) -> dict[str, Print]:
        """Sets prints out with room for their designs. One alone lies at the origin."""
        prints = [Print(self._targets[name]) for name in names]
        if len(prints) > 1:
            extents = []
            for name, paper in zip(names, framing.outlines(prints), strict=True):
                near = 2 * np.abs(paper).max()
                points = np.concatenate([paper, framing.points_of(self._design[name])])[:, :2]
                extents.append(np.clip([points.min(axis=0), points.max(axis=0)], -near, near))
            centres = framing.arranged(extents, aspect)
            prints = [Print(each.target, at) for each, at in zip(prints, centres, strict=True)]
        return dict(zip(names, prints, strict=True))

    def _on(self, prints: dict[str, Print]) -> dict[str, Floats]:
        """Returns the design on these prints, in the surface's space."""
        return {
            name: boxes + np.array([*each.centre, 0])
            for anchor, each in prints.items()
            for name, boxes in self._design[anchor].items()
        }

    def _orbits(
        self, lens: Lens, spreads: list[dict[str, Print]]
    ) -> tuple[list[Orbit], list[str], float]:
        """Returns the camera of each spread, the objects that they cut, and where the back wall stands."""
        orbits, cut, depth = [], [], _WALL_DEPTH * (self._place == "room")
        usual = replace(self._orbit, angle=self._angle())
        for prints in spreads:
            design, laid = self._on(prints), [*prints.values()]
            points = np.concatenate([framing.points_of(design), *framing.outlines(laid)])
            orbit, lost = framing.framed_orbit(usual, lens, laid, design, self._background.distance)
            furthest = min(points[:, int(not orbit.on_wall)].max(initial=0), 4 * orbit.distance)
            # Steps of a half keep the wall where it is through small edits.
            depth = max(depth, 1.5 ** math.ceil(math.log(max(furthest, 1e-6), 1.5) + 0.5))
            orbits.append(orbit)
            cut += lost
        return orbits, cut, depth

    def _angle(self) -> float:
        """Returns the camera's angle. It comes lower for tall designs, which would loom from above."""
        if self._background.angle or self._place != "table" or self._photo or not self._targets:
            return self._orbit.angle
        tallness = max(
            boxes[..., 2].max(axis=1).min() / max(self._targets[anchor].size)
            for anchor in self._targets
            for boxes in [np.zeros((1, 1, 3)), *self._design[anchor].values()]
        )
        return round(float(np.interp(tallness, (0.7, 2), (self._orbit.angle, _LOWEST_ANGLE))))

    def _walk(
        self, lens: Lens, spreads: list[dict[str, Print]]
    ) -> tuple[Walk, list[str], float, dict[str, float]]:
        """Returns the walk, the objects that it cuts, where the back wall stands, and each plane's distance."""
        floors = {name: each for name, each in self._planes.items() if each.plane == "floor"}
        walls = {name: each for name, each in self._planes.items() if name not in floors}
        prints = [each for spread in spreads for each in spread.values()]
        # The scene's metres are the film's, unless `camera_height` or a wall's `distance` gives the scale.
        scale, reach = 1.0, next((each.distance for each in floors.values() if each.distance), None)
        if floors and not prints:
            scale = EYE_HEIGHT / next(iter(floors.values())).camera_height
        elif not floors:
            reach = next((each.distance for each in walls.values() if each.distance), None)
        if distance := self._background.distance:
            height = EYE_HEIGHT / scale * bool(floors or not walls)
            reach = math.sqrt(max(distance**2 - height**2, (0.3 / scale) ** 2))
        turn = framing.surface_from_floor(scale)[:3, :3].T
        on_floor: dict[str, Floats] = {
            n: b @ turn for floor in floors for n, b in self._design[floor].items()
        }
        on_floor |= {n: b for spread in spreads for n, b in self._on(spread).items()}
        on_wall = {n: b * scale for wall in walls for n, b in self._design[wall].items()}
        furthest = min(framing.points_of(on_floor)[:, 1].max(initial=0), 20)
        depth = max(_WALL_DEPTH, math.ceil(furthest + 0.3)) * bool(floors or prints or not walls)
        given = self._background.angle or max((each.tilt for each in floors.values()), default=0)
        tilt = min(given, _STEEPEST_WALK) if given > 0 and not walls else None
        walk, cut = framing.framed_walk(
            lens,
            prints,
            on_floor,
            on_wall if walls else None,
            depth,
            reach=reach and reach * scale,
            tilt=tilt,
        )
        distances = dict.fromkeys(floors, walk.reach / scale)
        distances |= dict.fromkeys(walls, framing.wall_distance(walk, depth) / scale)
        return walk, cut, depth, distances

    def _schedule(self, groups: list[list[str]], duration: float | None) -> list[float]:
        """Returns when each group of prints lies still, and then the length of the film."""
        if len(groups) == 1:
            return [0, LOOP_SECONDS]
        stays = np.clip([self._play_times.get(name, 0) + 0.5 for (name,) in groups], *_PAGE_SECONDS)
        if duration:
            stays *= (duration - CHANGE_SECONDS * (len(stays) - 1)) / stays.sum()
        ends = np.cumsum(np.maximum(stays, _BRIEFEST_PAGE) + CHANGE_SECONDS).round(3).tolist()
        return [0, *ends[:-1], ends[-1] - CHANGE_SECONDS]

    def _remarks(
        self, plan: FilmPlan, lens: Lens, cut: list[str], duration: float | None
    ) -> Iterator[str]:
        """Yields what the user should know of a film that is not as they would expect."""
        background, papers = (
            self._background,
            ((s.path, framing.outlines(s.prints)) for s in plan.spreads),
        )
        if cut:
            names = ", ".join(cut[:4]) + " and more" * (len(cut) > 4)
            tracked = "the floor" if self._is_a_walk else "the print"
            yield (
                f"the simulator cuts off {names}, since {tracked} would be hard to track from "
                "further back; make the design smaller, or give the background a distance"
            )
        if any(framing.trackability(path, lens, paper) < _BARELY for path, paper in papers):
            remedy = (
                "use simulator: table" if self._is_a_walk else "show fewer together, or come nearer"
            )
            yield f"a print may be too small for the tracker in the simulator's picture; {remedy}"
        if duration and len(plan.spreads) > 1 and plan.seconds > duration + 0.1:
            yield f"the prints need {plan.seconds:.3g} s to come in turn; lengthen the duration, or remove it"
        if background.photo and self._place == "room":
            yield "with no print, the simulator films its own room; write {file: PHOTO} alone"
        if (
            background.angle
            and self._is_a_walk
            and any(each.plane == "wall" for each in self._planes.values())
        ):
            yield "the simulator looks straight at a wall anchor, so angle does nothing; remove it"

    @cached_property
    def _design(self) -> dict[str, dict[str, Floats]]:
        path = Walk(4, 15) if self._is_a_walk else self._orbit
        eyes = path.poses(np.array([0, 0.5, 1.5, 0.3, 1.3, 1]) * math.pi)
        if self._place == "table" and not self._background.angle:
            eyes[0] = replace(self._orbit, angle=_LOWEST_ANGLE).poses(np.zeros(1))[0]
        # An upright billboard faces the camera's place, which may be to any side of its own.
        sides = [(0, -0.6), (0.25, 0), (-0.25, 0), (0.7, 0.4), (-0.7, 0.4), (0, 0.6)]
        eyes[:, :3, 3] = [
            eye[:3, :3] @ (*side, 1) * 1e3 for eye, side in zip(eyes, sides, strict=True)
        ]
        spaces: dict[str, Floats] = dict.fromkeys(self._targets, np.eye(4))
        for name, plane in self._planes.items():
            spaces[name] = (
                framing.surface_from_floor(1) if plane.plane == "floor" else SURFACE_FROM_ROOM
            )
        cameras = {name: space.T @ eyes for name, space in spaces.items()}
        return reaches(self._project, cameras)

    @cached_property
    def _play_times(self) -> dict[str | None, float]:
        return play_times(self._project, _PAGE_SECONDS[1])


@dataclass(frozen=True)
class Film:
    """A simulator's frames, and what it knows of its own camera, which a tracker need not guess."""

    plan: FilmPlan
    distances: tuple[tuple[str, float], ...]  # along the floor, to the origin of each plane
    groups: tuple[tuple[str, ...], ...]  # the anchors of each spread
    code: str = field(default_factory=code_digest)

    def __call__(self, number: int) -> Picture:
        return Picture(self.simulator.frame(number))

    @cached_property
    def simulator(self) -> Simulator:
        return Simulator(self.plan)

    @cached_property
    def turns(self) -> dict[str, tuple[float, float]]:
        """The times between which each print lies still, if they come in turn."""
        starts = [each.start for each in self.plan.spreads]
        # The last ends a little early, so that it can be played again before the film starts over.
        ends = [*(each - CHANGE_SECONDS for each in starts[1:]), self.plan.seconds - 0.2]
        spans = zip(self.groups, zip(starts, ends, strict=True), strict=True)
        return {names[0]: span for names, span in spans if len(starts) > 1}

    @cached_property
    def _changes(self) -> list[float]:
        """The time from which each spread is looked for, which is halfway through the change to it."""
        return [0, *(each.start - CHANGE_SECONDS / 2 for each in self.plan.spreads[1:])]

    def prints_at(self, time: float) -> tuple[str, ...]:
        """Returns the anchors whose turn it is, as the film loops."""
        within = time % (self.plan.count / self.plan.rate)
        return self.groups[bisect.bisect(self._changes, within) - 1]

    def events(self, until: float) -> list[Event]:
        """Returns the found and lost events of the prints' turns, up to at least `until`."""
        length, events = self.plan.count / self.plan.rate, list[Event]()
        for loop in range(math.floor(until / length) + 1):
            for number, change in enumerate(self._changes):
                time, before = loop * length + change, self.groups[number - 1] * bool(events)
                events += [Event(time, "lost", name) for name in before]
                events += [Event(time, "found", name) for name in self.groups[number]]
        return events

    def informed(self, setup: Setup) -> Setup:
        """Returns a tracker's setup, with the lens, the planes' places and the prints' turns."""
        plan, anchors = self.plan, dict(setup.anchors)
        for name, distance in self.distances:
            if isinstance(anchor := anchors.get(name), PlaneAnchor) and not anchor.points:
                known = {"distance": distance, "tilt": plan.spreads[0].path.angle}
                unsaid = {key: value for key, value in known.items() if not anchor.gives(key)}
                anchors[name] = anchor.model_copy(update=unsaid)
        turns: list[tuple[int, Sequence[str]]] = []
        if len(self.groups) > 1:
            lengths = np.diff([*(round(time * plan.rate) for time in self._changes), plan.count])
            for length, names in zip(lengths.tolist(), self.groups, strict=True):
                turns.append((length, [name for name in names if name in setup.targets]))
            # A page's objects would linger over the next page for their grace.
            for name in setup.targets:
                if "grace" not in anchors[name].model_fields_set:
                    anchors[name] = anchors[name].model_copy(update={"grace": 0})
        lens = self.simulator.lens
        return replace(setup, anchors=anchors, lens=lens, lens_is_known=True, turns=turns)


@lru_cache(2)  # The window keeps tracking across a reload while the asset is the same object.
def _filmed(film: Film, background: Background) -> Asset:
    plan = film.plan
    clip = Clip(
        Path("simulator"),
        "generated",
        "simulator",
        "yuvj420p",
        *plan.size,
        FrameTimes.regular(plan.count, plan.rate),
        ENCODING,
        chroma_step=(2, 2),
        keyframes=range(plan.count),
        generate=film,
    )
    return backdrop_asset(clip, background)
