"""The inspector for an anchor, and for the scene itself while nothing is selected."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from scene.editor.context import Context, ToolChoice
from scene.editor.edits import anchors, changes, surfaces
from scene.editor.edits.timing import CAMERA
from scene.editor.words import tr
from scene.model.lighting import azimuth
from scene.model.phone_frames import PHONE_FRAMES
from scene.model.project import Project
from scene.model.schema import (
    Anchor,
    Background,
    ImageObject,
    PictureAnchor,
    PlaneAnchor,
    VideoObject,
)
from scene.model.schema.anchors import BodyAnchor, PrintAnchor, body_numbers
from scene.model.schema.fields import Section
from scene.model.schema.objects import PAGED_SUFFIXES
from scene.model.source.document import Location, value_at
from scene.model.timing.keyframes import Track

from . import counters, fields, widgets
from .dialogs import Dialogs
from .inspector import file_row, keyframe_rows, page_field, put_text, tool_button

PRINTS = (*ImageObject.suffixes, ".webp")
_LOSING = ("wait", "replay", "pause_when_lost", "hide_when_lost", "grace")


def draw_anchor(context: Context, dialogs: Dialogs, name: str) -> None:
    project, here = context.project, ("anchors", name)
    anchor = project.scene.anchors[name]

    def rename(typed: str) -> None:
        new = typed.strip()
        if new.lower() in {each.lower() for each in project.scene.anchors if each != name}:
            context.documents.say(tr("Another anchor has that name."))
        elif new and new != name:
            context.edit(anchors.renamed(context.project, name, new), ("anchors", new))

    def replace_artwork(path: Path) -> None:
        values = changes.without_page(path) | {"image": context.written(path)}
        context.edit(changes.settings(here, values))

    widgets.text("name", name, rename)
    if isinstance(anchor, PictureAnchor):
        file_row(dialogs, anchor.image, PRINTS, replace_artwork)
        if anchor.page or anchor.image.suffix.lower() in PAGED_SUFFIXES:
            page_field(anchor, partial(context.put, (*here, "page")))
    widgets.note(tr("In view." if name in context.view.found else "Not in view."))
    if widgets.section("Placement"):
        _anchor_placement(context, name, anchor)
    if widgets.section("Found and lost"):
        _plain(context, here, anchor, _LOSING)
    if widgets.button("Remove this anchor", "Its objects stay"):
        context.delete()


def draw_scene(context: Context, dialogs: Dialogs) -> None:
    project = context.project
    if widgets.section("Backdrop"):
        _backdrop(context, dialogs)
    if project.scene.background.simulator and widgets.section("Simulated camera"):
        _simulator(context, dialogs, project.scene.background.simulator)
    if not project.is_tracked and widgets.section("Camera"):
        _camera(context)
    if widgets.section("Light", is_open=any(item.is_shadow for item in project.items)):
        _light(context)
    if widgets.section("Counters", is_open=bool(project.scene.counters)):
        counters.draw(context)
    if widgets.section("Output"):
        frames = (name for name, size in PHONE_FRAMES.items() if size == project.scene.output.size)
        frame, options = next(frames, "auto"), ["auto", *PHONE_FRAMES]
        size = partial(context.put, ("output", "size"))
        widgets.choice("shape", frame, options, lambda name: size(None if name == "auto" else name))
        widgets.numbers(
            "pixels", project.size, lambda new: size([round(each) for each in new]), 1, (16, 8192)
        )
        _plain(context, ("output",), project.scene.output, ("fps", "duration"), project)
        if project.scene.taps:
            _plain(context, ("output",), project.scene.output, ("show_taps",))
    if widgets.section("Phone page", is_open=False):
        page = project.scene.page
        for key in ("title", "loading", "scan", "place", "sound"):
            is_plain = len(set(getattr(page, key).model_dump().values())) == 1
            location = ("page", key) if is_plain else ("page", key, "en")
            fields.explain(key, type(page))
            widgets.text(key, getattr(page, key).en or "", partial(put_text, context, location))
        file_row(dialogs, page.logo, PRINTS, partial(_put_file, context, ("page", "logo")), "logo")
        _plain(context, ("page",), page, ("color",))
    if widgets.section("Export", is_open="export" in project.scene.model_fields_set):
        _export(context)


def _export(context: Context) -> None:
    """Draws the `export` section. Its address and its size show as they were typed."""
    project = context.project
    for key in ("base_url", "max_size"):
        typed = value_at(project.document.data, location := ("export", key))
        fields.explain(key, type(project.scene.export))
        widgets.text(key, str(typed or ""), partial(put_text, context, location))
    _plain(context, ("export",), project.scene.export, ("fit_package", "vendor"))


def _put_file(context: Context, location: Location, path: Path) -> None:
    context.put(location, context.written(path))


def _plain(
    context: Context, here: Location, section: Section, keys: Iterable[str], settled: object = None
) -> None:
    """Draws the fields for some keys of a section. `settled` gives the values of those left out."""
    for key in keys:
        value = getattr(section, key)
        value = getattr(settled, key, None if key == "side" else 1.0) if value is None else value
        speed = 0.2 if key in ("tilt", "fps", "marker") else 0.002
        fields.draw(key, type(section), value, partial(context.put, (*here, key)), speed)


def _anchor_placement(context: Context, name: str, anchor: Anchor) -> None:
    tracking, here = context.view.tracking, ("anchors", name)

    def resize(width: float) -> None:
        context.edit(anchors.resized(context.project, name, width))

    if isinstance(anchor, PrintAnchor):
        fields.draw("width", type(anchor), anchor.breadth, resize, 0.002)
    else:
        is_solved = tracking and tracking.tracked.world_from_camera is not None
        shows_tilt = not is_solved or "tilt" in anchor.model_fields_set
        keys = [key for key in anchor.settings if key != "tilt" or shows_tilt]
        _plain(context, here, anchor, keys)
    if isinstance(anchor, BodyAnchor):
        options = ["first", "second"]
        number = body_numbers(context.project.scene.anchors)[name]
        fields.explain("number", type(anchor))
        put = partial(context.put, (*here, "number"))
        widgets.choice(
            "which", options[number - 1], options, lambda new: put(options.index(new) + 1)
        )
    if isinstance(anchor, PlaneAnchor):
        _plain(context, here, anchor, ("still",))
        if tracking and not anchor.points:
            grid, three = ToolChoice("grid", name), ToolChoice("three", name)
            tool_button(context, "Drag", "Slide, tilt and turn its grid in the picture", grid)
            if tracking.tracked.points:
                tool_button(context, "3 points", "Click three spots on it", three, beside=True)
            if anchor.gives(*surfaces.CHOICES) and widgets.button(
                "Auto", "Find it from the picture", beside=True
            ):
                context.edit(surfaces.forget(name))
        if anchor.plane == "floor":
            fields.explain("movable", PlaneAnchor)
            widgets.check("movable", bool(anchor.movable), partial(context.put, (*here, "movable")))
    _plain(context, here, anchor, ("grid",))


def _backdrop(context: Context, dialogs: Dialogs) -> None:
    project = context.project

    def put(word: str) -> None:
        now = value_at(context.project.document.data, ("background",))
        context.edit(changes.backdrop(now, word.strip()))

    widgets.explain(tr("A colour, a file, webcam, simulator, checker or transparent"))
    written = value_at(project.document.data, ("background",))
    widgets.text("background", changes.backdrop_word(written), put)
    if not project.scene.background.is_a_place:
        widgets.colour("color", project.scene.background.color, lambda word: put(word or ""))
    if widgets.button("Photo or footage"):
        suffixes = VideoObject.suffixes + ImageObject.suffixes
        dialogs.ask_for_file("Choose a backdrop", suffixes, lambda path: put(context.written(path)))
    if widgets.button("Webcam", beside=True):
        put("webcam")
    if project.scene.anchors:
        if widgets.button("Simulator", "A simulated camera that films the anchors"):
            put("simulator")
        fields.explain("match", type(project.scene))
        widgets.check(
            "match", bool(project.scene.match), lambda on: context.put(("match",), on or None)
        )


def _light(context: Context) -> None:
    project = context.project
    light = project.scene.light

    def preview(key: str, value: float) -> None:
        scene = project.scene.model_copy(update={"light": light.model_copy(update={key: value})})
        context.documents.preview(replace(project, scene=scene))

    for key, speed in (("azimuth", 0.5), ("elevation", 0.2), ("softness", 0.005)):
        value = _azimuth(project) if key == "azimuth" else getattr(light, key)
        put = partial(context.put, ("light", key))
        fields.draw(key, type(light), value, put, speed, partial(preview, key))


def _azimuth(project: Project) -> float:
    """Returns the azimuth of the first shadow's light, since its default depends on the anchor."""
    anchors = (item.anchor for item in project.items if item.is_shadow)
    return azimuth(project.scene, next(anchors, None))


def _simulator(context: Context, dialogs: Dialogs, place: str) -> None:
    project = context.project
    background, view = project.scene.background, context.view.project.film_view

    def put(key: str, value: object) -> None:
        now = value_at(context.project.document.data, ("background",))
        context.edit(changes.simulator_setting(now, place, key, value))

    widgets.choice("setting", place, ["table", "wall", "room"], partial(_put_place, context))
    for key, usual, speed in (("distance", view[0], view[0] / 200), ("angle", view[1], 0.2)):
        given = getattr(background, key)
        fields.draw(key, Background, given or usual, partial(put, key), speed)
        if given and widgets.button(f"Auto##{key}", "Let the simulator choose"):
            put(key, None)
    if len(project.targets_by_anchor) > 1:
        fields.draw("prints", Background, background.prints, partial(put, "prints"), 0)
    if project.targets_by_anchor and place != "room":
        fields.explain("photo", Background)
        file_row(
            dialogs,
            background.photo,
            PRINTS,
            lambda path: put("photo", context.written(path)),
            "photo",
        )
        if background.photo and widgets.button("Remove the photo"):
            put("photo", None)
    widgets.buttons(context.view.menu("simulator"))
    widgets.note(tr("The view stays as it is while you edit. A render frames the design anew."))


def _put_place(context: Context, place: str) -> None:
    now = value_at(context.project.document.data, ("background",))
    context.edit(changes.backdrop(now, f"simulator:{place}"))


def _camera(context: Context) -> None:
    view, camera = context.view, context.project.scene.camera
    values = changes.camera_values(view.viewpoint)
    time = changes.key_time(view.time, view.project.fps)

    def set_fov(fov: float) -> None:
        context.edit(changes.camera_fov(context.project, fov, time))
        view.set_viewpoint(None)  # An orbit keeps the fov that it began with.

    begin = context.transport.pause if Track(camera.keyframes, "fov") else None
    widgets.numbers("fov", view.viewpoint.fov, set_fov, 0.2, (1, 170), begin=begin)
    if not camera.keyframes and widgets.button(
        "Use this view", "Orbit to a view, then make it the scene's camera"
    ):
        context.edit(changes.settings(CAMERA, values))
        view.set_viewpoint(None)
    if widgets.button(
        "Key this view", "A camera keyframe at this time", beside=not camera.keyframes
    ):
        context.edit(changes.keyframes(CAMERA, camera.keyframes, {time: values}))
        view.set_viewpoint(None)
    keyframe_rows(context, CAMERA, camera.keyframes)
