"""Finds a scene's floors and its backdrop's lens, so that an export can place things as the desktop does."""

from dataclasses import replace

from scene.export.web.tracking import followed_anchors
from scene.model.geometry.lens import Lens
from scene.model.project import Project
from scene.model.schema import PlaneAnchor
from scene.model.schema.anchors import BodyAnchor
from scene.model.targets import Tracked
from scene.model.video.clip import FrameTimes
from scene.system.terminal.progress import Progress

from .people import lacking_models


def with_floors_and_lens(project: Project, progress: Progress, *, is_web: bool = True) -> Project:
    """Returns the project with its floors' poses, and the lens that the desktop would track with."""
    followed, lens = followed_anchors(project, is_web=is_web), _estimated_lens(project, progress)
    if not followed.floors:
        return replace(project, lens=lens or project.lens)
    seen = _first_solved(project, [*followed.floors], progress) or _as_in_a_photo(project)
    poses = {name: seen.anchors[name].pose for name in followed.floors}
    return replace(project, floor_poses=poses, lens=lens or seen.lens)


def _estimated_lens(project: Project, progress: Progress) -> Lens | None:
    """Returns the lens that tracking finds, if it is the field of view of objects with no anchor."""
    scene = project.scene
    has_unanchored = any(it.visual and not (it.anchor or it.screen) for it in project.items)
    if not (project.is_tracked and has_unanchored) or project.lens or scene.camera.fov:
        return None
    # Faces and hands tell nothing of a lens.
    if scene.background.webcam or all(isinstance(a, BodyAnchor) for a in scene.anchors.values()):
        return None
    if scene.background.simulator:
        from scene.tracking.simulator.paths import lens_for

        # The simulator films anew for each screen, and every such frame is a crop of this square.
        return lens_for((960, 960))
    from .tracked_footage import TrackedFootage

    return None if lacking_models(project) else TrackedFootage(project, progress).frames[0].lens


def _first_solved(project: Project, floors: list[str], progress: Progress) -> Tracked | None:
    """Returns the first frame of the footage that has every floor. One floor needs no solve."""
    if len(floors) < 2 or not project.footage:
        return None
    from .tracked_footage import TrackedFootage

    frames = TrackedFootage(project, progress).frames
    return next((each for each in frames if each.anchors.keys() >= {*floors}), None)


def _as_in_a_photo(project: Project) -> Tracked:
    from scene.tracking.locator import Setup  # OpenCV takes a while to import.
    from scene.tracking.locators import locate_footage, locators_for

    scene, lens = project.scene, project.backdrop_lens
    planes = {name: each for name, each in scene.anchors.items() if isinstance(each, PlaneAnchor)}
    once = FrameTimes.regular(1, project.fps)
    setup = Setup(planes, {}, lens, bool(project.lens), scene.background.mirror, once)
    return locate_footage(locators_for(setup), lambda _: (), 1)[0]
