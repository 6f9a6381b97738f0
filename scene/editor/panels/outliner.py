"""The left panel: the objects, and the scene's own settings."""

from functools import partial
from pathlib import Path
from typing import Any

from imgui_bundle import imgui

from scene.editor import changes, surfaces
from scene.editor.context import Context
from scene.model.schema import ImageObject, PlaneAnchor, SceneObject, VideoObject
from scene.model.source.document import value_at
from scene.model.source.paths import written_path
from scene.model.timing.keyframes import Track

from . import fields, widgets
from .dialogs import Dialogs
from .inspector import keyframe_rows, tool_button

_USUAL_PRINT_WIDTH = 0.2


def draw(context: Context, dialogs: Dialogs) -> None:
    if widgets.section("Objects"):
        _objects(context)
    if widgets.section("Backdrop"):
        _backdrop(context, dialogs)
    if widgets.section("Anchors"):
        _anchors(context, dialogs)
    if not context.documents.project.is_tracked and widgets.section("Camera"):
        _camera(context)


def ask_for_object(context: Context, dialogs: Dialogs) -> None:
    def add(path: Path) -> None:
        project = context.documents.project
        context.edit(*changes.add_object(project, changes.file_entry(path, project)))

    suffixes = tuple(suffix for kind in SceneObject.kinds.values() for suffix in kind.suffixes)
    dialogs.ask_for_file("Add a clip, picture, sound or model", suffixes, add)


def _objects(context: Context) -> None:
    project = context.documents.project
    height = min(max(len(project.items), 3), 12) * imgui.get_text_line_height_with_spacing() + 4
    imgui.begin_child("objects", (0, height))
    for number, item in enumerate(project.items):
        indent = 7 * (len(item.location) - 2)
        if not item.helper and widgets.entry(
            number, item.name, selected=item.location in context.selection, indent=indent
        ):
            context.select(item.location)
    imgui.end_child()
    widgets.menu(context.view.menu("add"))
    unit = next((anchor.breadth for anchor in project.scene.anchors.values()), 1.0)
    for key, kind in SceneObject.kinds.items():
        if kind.starter and widgets.button(key.capitalize(), beside=True):
            context.edit(
                *changes.add_object(project, {key: [unit * each for each in kind.starter]})
            )
    if widgets.button("Text", beside=True):
        context.edit(*changes.add_object(project, {"text": "Text", "height": unit / 5}))
    widgets.menu(context.view.menu("selection"))


def _backdrop(context: Context, dialogs: Dialogs) -> None:
    project = context.documents.project

    written = value_at(project.document.data, ("background",))

    def put(word: str) -> None:
        now = value_at(context.documents.project.document.data, ("background",))
        context.edit(changes.backdrop(now, word.strip()))

    widgets.text("background", changes.backdrop_word(written), put)
    if widgets.button("Photo or footage"):
        folder = project.document.path.parent
        dialogs.ask_for_file(
            "Choose a backdrop",
            VideoObject.suffixes + ImageObject.suffixes,
            lambda path: put(written_path(path, folder)),
        )
    if widgets.button("Webcam", beside=True):
        put("webcam")
    if project.targets_by_anchor:
        if widgets.button("Simulator", "A simulated camera that films the anchors on a table"):
            put("simulator")
        if widgets.button("On a wall", "The simulator, with the prints hung up", beside=True):
            put("simulator:wall")


def _anchors(context: Context, dialogs: Dialogs) -> None:
    project, found = context.documents.project, context.view.found
    for name, anchor in project.scene.anchors.items():
        imgui.push_id(name)
        imgui.text_unformatted(f"{name}: {'found' if name in found else 'not in view'}")
        sight = context.view.sight
        is_found = bool(sight and sight.tracked.world_from_camera is not None)
        for key in anchor.settings:
            if key == "tilt" and is_found and key not in anchor.model_fields_set:
                continue
            value, limits = getattr(anchor, key), fields.limits(type(anchor).model_fields[key])
            commit = partial(context.put, ("anchors", name, key))
            widgets.numbers(
                key.replace("camera_", "") + " ",
                1.0 if value is None else value,
                commit,
                0.2 if key == "tilt" else 0.002,
                limits,
            )
        widgets.check("grid", anchor.grid, partial(context.put, ("anchors", name, "grid")))
        if isinstance(anchor, PlaneAnchor) and context.view.sight and not anchor.points:
            _plane_tools(context, name, anchor)
        imgui.pop_id()
    if widgets.button(
        "Add a print", "The artwork of a poster or card. The selection goes onto it."
    ):
        dialogs.ask_for_file(
            "Choose the artwork that was printed",
            (*ImageObject.suffixes, ".webp"),
            partial(_add_print, context),
        )
    if widgets.button("Add a floor", "The selection goes onto it", beside=True):
        # A photo has no motion to find the tilt by.
        tilt = {"tilt": 15} if project.backdrop and not project.footage else {}
        _add_anchor(
            context, "floor", {"plane": "floor", "camera_height": 1.5, **tilt, "grid": True}
        )


def _plane_tools(context: Context, name: str, anchor: PlaneAnchor) -> None:
    sight = context.view.sight
    tool_button(context, "Drag", "Slide, tilt and turn its grid in the picture", "grid", name)
    if sight and sight.tracked.points:
        tool_button(context, "3 points", "Click three spots on it", "three", name, beside=True)
    if anchor.gives(*surfaces.CHOICES) and widgets.button(
        "Auto", "Find it from the picture", beside=True
    ):
        context.edit(surfaces.forget(name))


def _add_print(context: Context, path: Path) -> None:
    written = written_path(path, context.documents.project.document.path.parent)
    _add_anchor(context, path.stem, {"image": written, "width": _USUAL_PRINT_WIDTH})


def _add_anchor(context: Context, stem: str, entry: dict[str, Any]) -> None:
    project = context.documents.project
    name = changes.free_name(stem, list(project.scene.anchors))
    item = context.item or (project.items[0] if len(project.scene.objects) == 1 else None)
    attach = [((*item.location, "anchor"), name)] if item and not item.anchor else []
    context.edit([(("anchors", name), entry), *attach], *[item.location] if item else [])


def _camera(context: Context) -> None:
    view, camera = context.view, context.documents.project.scene.camera
    values = changes.camera_values(view.viewpoint)
    time = changes.key_time(view.time, view.project.fps)

    def set_fov(fov: float) -> None:
        context.edit(changes.camera_fov(context.documents.project, fov, time))
        view.leave_orbit()  # An orbit keeps the fov that it began with.

    begin = context.transport.pause if Track(camera.keyframes, "fov") else None
    widgets.numbers("fov", view.viewpoint.fov, set_fov, 0.2, (1, 170), begin=begin)
    if not camera.keyframes and widgets.button(
        "Use this view", "Orbit to a view, then make it the scene's camera"
    ):
        context.edit(changes.settings(("camera",), values))
        view.leave_orbit()
    if widgets.button(
        "Key this view", "A camera keyframe at this time", beside=not camera.keyframes
    ):
        context.edit(changes.keyframes(("camera",), camera.keyframes, {time: values}))
        view.leave_orbit()
    keyframe_rows(context, ("camera",), camera.keyframes, 0)
