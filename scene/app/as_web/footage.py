"""Finds a scene's anchors in its footage as a phone's page would: frame by frame, with no lens given."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from scene.app.load.anchors import given_lens
from scene.app.load.floors import with_floors_and_lens
from scene.app.load.loader import Loader
from scene.app.load.tracked_footage import TrackedFootage, anchor_notice
from scene.export.scripts import classic_script
from scene.export.web.light import METERED_SIDE, light_setup
from scene.export.web.tracking import (
    MOST_PRINTS,
    TRACKER,
    WORKING_SIDE,
    followed_anchors,
    tracker_setup,
)
from scene.model.errors import Mistake
from scene.model.geometry.lens import Lens
from scene.model.geometry.transforms import Floats, compose
from scene.model.project import Project
from scene.model.schema import PlaneAnchor
from scene.model.targets import Located, Tracked, outline_of
from scene.system.terminal.progress import Progress, silently
from scene.tracking.locator import PictureRequest, Pixels
from scene.tracking.people.network import fit_within
from scene.tracking.phone.targets import prepare_targets

from .doubts import floor_doubts
from .light import add_light
from .node_worker import NodeWorker, find_node, node_worker
from .people import add_people
from .sensor import simulated_turns

# A photo is held before the camera for this many frames, since a search may take several.
_PHOTO_FRAMES = 45
_FURTHEST_TAP = 20
_PEOPLE_SIDE = 1280


def as_on_the_web(project: Project, progress: Progress = silently) -> Project:
    """Returns the project as the page has it: framed as a phone frames it, and tracked by its workers."""
    scene, followed = project.scene, followed_anchors(project)
    if project.backdrop and scene.background.mirror and (followed.prints or followed.floors):
        # The page shows prints and floors the right way round.
        project = Loader(scene.background.model_copy(update={"mirror": False})).load(
            project.document
        )
    return replace(with_floors_and_lens(project, progress).on_a_phone(), is_on_the_web=True)


class WebFootage(TrackedFootage):
    """What the page's workers find in every frame of a backdrop."""

    def __init__(self, project: Project, progress: Progress = silently) -> None:
        find_node()
        self._solve_notices: list[Mistake] = []
        self._solved: list[Tracked] = []
        self._followed, self._progress = followed_anchors(project), progress
        super().__init__(project, progress)
        self._seen = {name: self._seen[name] for name in self._followed.names}

    def notices(self) -> list[Mistake]:
        project, ground = self._project, self._followed.ground
        lost = (name for name in project.scene.anchors if name not in self._followed.names)
        told = [anchor_notice(project, name, "the web page does not follow it") for name in lost]
        doubts = floor_doubts(
            self._solved if ground else [], self.frames, ground, self._times.starts
        )
        told += [anchor_notice(project, ground, each) for each in doubts]
        return told + self._solve_notices + super().notices()

    def _doubts_of_the_unseen(self) -> dict[str, str]:
        most = max(len(each.anchors.keys() & self._followed.prints) for each in self.frames)
        doubt = "it is the right print, and not mirrored"
        if most >= MOST_PRINTS:
            doubt = f"at most {MOST_PRINTS} prints show at once, since the page follows no more"
        return super()._doubts_of_the_unseen() | dict.fromkeys(self._followed.prints, doubt)

    def _locate(self, pictures: Callable[[PictureRequest], Iterator[Pixels]]) -> list[Tracked]:
        assert self._project.backdrop
        project, followed, size = self._project, self._followed, self._project.backdrop.size
        frames = [Tracked(Lens.ideal(size))] * len(self._times)
        if followed.prints or followed.floors:
            greys = pictures(PictureRequest(fit_within(size, WORKING_SIDE)))
            with node_worker(classic_script(TRACKER)) as worker:
                frames = [*self._follow(worker, greys, frames[0].lens)]
        if followed.bodies or project.covered:
            colours = pictures(PictureRequest(fit_within(size, _PEOPLE_SIDE), colour=True))
            frames = [*add_people(frames, colours, project, followed)]
        if setup := light_setup(project, project.items):
            colours = pictures(PictureRequest(fit_within(size, METERED_SIDE), colour=True))
            frames = [*add_light(frames, colours, self._times.starts, setup)]
        return frames

    def _follow(
        self, worker: NodeWorker, greys: Iterator[Pixels], usual: Lens
    ) -> Iterator[Tracked]:
        prints, ground = self._followed.prints, self._followed.ground
        setup = tracker_setup(self._project)
        worker.send({"setup": setup})
        for name, data in prepare_targets(prints).items():
            worker.send({"target": {"name": name, "bytes": data}})
        needs_room = ground or any(each["isKept"] for each in setup["prints"])
        self._solved = self._solved_floors() if needs_room else []
        solved = self._solved or [Tracked(usual)] * len(self._times)
        upright = [
            next((each.pose[:3, :3].T for each in due.anchors.values()), None) for due in solved
        ]
        turns = simulated_turns(upright, self._times.starts)
        placed: dict[str, Located] = {}
        for grey, time, turn, due in zip(greys, self._times.starts, turns, solved, strict=True):
            frame = {"pixels": grey.tobytes(), "width": grey.shape[1], "height": grey.shape[0]}
            frame["turn"] = None if turn is None else turn.ravel().tolist()
            for repeat in range(_PHOTO_FRAMES if len(self._times) == 1 else 1):
                worker.send({"frame": frame | {"time": time + repeat / 30}})
                answer = worker.answer()
            lens = usual.with_focal(answer["focal"] * max(usual.size))
            anchors = {
                name: Located(_matrix(pose), outline_of(prints[name].size))
                for name, pose in answer["poses"].items()
            }
            room_from_camera = _matrix(answer["roomFromCamera"]) if ground else None
            if room_from_camera is not None:
                if not placed and ground in due.anchors:
                    placed = _tapped(due, ground, lens, room_from_camera)
                    worker.send({"place": placed[ground].pose[:3, 3].tolist()})
                for name, each in placed.items():
                    anchors[name] = each._replace(pose=np.linalg.solve(room_from_camera, each.pose))
            carried = {name: _matrix(pose) for name, pose in answer["carried"].items()}
            yield Tracked(lens, anchors, answer["milliseconds"], room_from_camera, carried=carried)

    def _solved_floors(self) -> list[Tracked]:
        """Returns the desktop's frames with only their floors, the ground first.

        They stand in for the phone's sensor and for the visitor's tap, so a scene with none gets one.
        """
        project, followed = self._project, self._followed
        names = sorted(followed.floors, key=lambda name: name != followed.ground) or [""]
        anchors = {name: project.scene.anchors[name] for name in followed.prints}
        anchors |= followed.floors or {"": PlaneAnchor(plane="floor")}
        scene = project.scene.model_copy(update={"anchors": anchors})
        desktop = replace(project, scene=scene, items=[], targets_by_anchor={**followed.prints})
        desktop = replace(desktop, lens=given_lens(scene, project.backdrop))
        solve = TrackedFootage(desktop, self._progress)
        # A doubt about the solve is one about the simulated sensor.
        self._solve_notices = solve.guesses() if followed.floors else []
        return [
            Tracked(each.lens, {name: each.anchors[name] for name in names if name in each.anchors})
            for each in solve.frames
        ]


def _matrix(values: Any) -> Floats:
    return np.array(values, float).reshape(4, 4)


def _tapped(due: Tracked, ground: str, lens: Lens, room_from_camera: Floats) -> dict[str, Located]:
    """Returns the floors in the room, after a tap on the desktop origin's pixel. They face the visitor."""
    floors = due.anchors
    pixel = due.lens.project(floors[ground].pose[:, 3])
    eye, ray = room_from_camera[:3, 3], room_from_camera[:3, :3] @ lens.rays(pixel)
    reach = _FURTHEST_TAP / np.linalg.norm(ray)
    point = (eye + ray * min(eye[1] / max(-ray[1], 1e-9), reach)) * (1, 0, 1)
    heading = math.degrees(math.atan2(eye[0] - point[0], eye[2] - point[2]))
    room_from_desktop = compose(point, (0, heading, 0)) @ np.linalg.inv(floors[ground].pose)
    return {
        name: each._replace(pose=room_from_desktop @ each.pose) for name, each in floors.items()
    }
