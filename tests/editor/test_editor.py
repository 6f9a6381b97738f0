"""The editor in a real window, with real mouse and key events."""

import json
from contextlib import nullcontext

import numpy as np
import pytest
from ruamel.yaml import YAML

from tests.app.live.test_session import box_of
from tests.support.desktop import WIDGET_MAP, Desktop, eventually
from tests.support.filming import artwork, card_scene, film, waving
from tests.support.media import barcode, disc, grey, read_barcode, solid, write_clip, write_picture
from tests.support.models import write_model

SCENE = """\
# Keep this comment.
output: {size: [1200, 700], fps: 10}
camera: {position: [0, 0, 0.5], fov: 90}
objects:
  - name: 红色   # and this one
    image: 'red.png'
    width: 0.3
    position: [0, 0, 0]
  - {name: ring, image: ring.png, width: 1.2, position: [0, 0, 0.01]}
"""
PIXELS_PER_METRE = 660 * 700 / 1200
SPACE = np.s_[38:-68, 230:-310]


@pytest.fixture
def path(tmp_path):
    write_picture(tmp_path / "red.png", solid((255, 0, 0)))
    ring = 255 - disc((64, 64), radius=0.45, edge=0.01)
    write_picture(tmp_path / "ring.png", np.dstack([grey(ring), ring]))
    (tmp_path / "s.yaml").write_text(SCENE, encoding="utf-8", newline="\r\n")
    return tmp_path / "s.yaml"


@pytest.fixture
def editing(desktop, path):
    return open_editor(desktop, path)


def open_editor(desktop, path):
    desktop.open(path, prelude=WIDGET_MAP)
    desktop.key("Tab")
    eventually(lambda: desktop.widget("scrub")[1] > 560, "the window to grow")
    return desktop


def middle(picture, colour=(255, 0, 0)):
    return box_of(picture[:, :-310], colour).reshape(2, 2).mean(axis=0)


def is_at(point, colour=(255, 0, 0)):
    return lambda picture: np.abs(middle(picture, colour) - point).max() < 3


def data(path):
    return YAML(typ="safe").load(path)


def saved(desktop, path):
    before = path.stat().st_mtime_ns
    desktop.key("ctrl+s")
    eventually(lambda: path.stat().st_mtime_ns != before, f"the save; {desktop.errors}")
    return data(path)


def select_red(desktop):
    desktop.shows(is_at((560, 335)), "the square")
    desktop.click(535, 360)
    desktop.widget("name")


def test_select_through_a_hole_drag_undo_redo_and_save_one_line(editing, path):
    select_red(editing)
    editing.drag((535, 360), (635, 310))
    editing.shows(is_at((660, 285)), "the move")
    editing.key("ctrl+z")
    editing.shows(is_at((560, 335)), "the undo")
    editing.key("ctrl+shift+z")
    editing.shows(is_at((660, 285)), "the redo")
    position = saved(editing, path)["objects"][0]["position"]
    assert np.allclose(position, np.array([100, 50, 0]) / PIXELS_PER_METRE, atol=0.004)
    expected = SCENE.replace("[0, 0, 0]", str(position)).replace("\n", "\r\n")
    assert path.read_bytes().decode() == expected


@pytest.mark.parametrize("pace", [nullcontext, Desktop.stalled], ids=["live", "in one tick"])
def test_axis_rotate_and_scale_handles_with_snapping(editing, path, pace):
    select_red(editing)
    snap = editing.widget("Snap")
    with pace(editing):
        editing.click(snap[0] + 8, snap[1] + 8)
        editing.key("r")
        editing.drag((560 + 57, 335 - 57), (560 + 20, 335 - 77))
        editing.key("s")
        editing.drag((560, 335), (620, 275))
        editing.key("g")
        editing.drag((620, 335), (700, 400))
    entry = saved(editing, path)["objects"][0]
    assert (entry["rotation"], entry["scale"], entry["position"]) == ([0, 0, 30], 2, [0.2, 0, 0])


def test_typing_fires_no_hotkey_and_objects_come_and_go(editing, path):
    editing.press("红色")
    editing.press("name")
    editing.type("qx cp")
    editing.widget("qx cp")
    editing.key("shift+d")
    editing.widget("qx cp-2")
    editing.press("ring")
    editing.key("x")
    editing.press("Add file")
    editing.press("red.png")
    editing.widget("red")
    assert [entry.get("name") for entry in saved(editing, path)["objects"]] == [
        "qx cp",
        "qx cp-2",
        None,
    ]
    assert not (path.parent / "out").exists()


def test_fields_and_hotkeys_keep_their_order_within_one_tick(editing, path):
    select_red(editing)
    editing.settle()
    name, opacity = (np.add(editing.widget(label)[:2], 8) for label in ("name", "opacity"))
    with editing.stalled():
        editing.drag(opacity, opacity - (60, 0))
        editing.click(*name)
        editing.type("xx sq")
        editing.key("shift+d")
        editing.point(400, 500)
    first, copy, _ = saved(editing, path)["objects"]
    assert (first["name"], copy["name"]) == ("xx sq", "xx sq-2")
    assert 0 < first["opacity"] == copy["opacity"] < 1


def type_without_enter(desktop, label, text):
    desktop.press(label)
    desktop.write(text)


@pytest.mark.parametrize("click", [(560 + 220, 335 + 150), (240, 45)], ids=["ring", "nothing"])
def test_a_click_in_the_picture_commits_typing_to_its_own_object(editing, path, click):
    select_red(editing)
    type_without_enter(editing, "name", "first")
    editing.click(*click)
    editing.widget("first")
    assert [entry["name"] for entry in saved(editing, path)["objects"]] == ["first", "ring"]


def test_saving_while_typing_commits_the_value(editing, path):
    select_red(editing)
    type_without_enter(editing, "name", "first")
    assert saved(editing, path)["objects"][0]["name"] == "first"
    type_without_enter(editing, "opacity", "0.25")
    assert saved(editing, path)["objects"][0]["opacity"] == 0.25


def scrub_to(desktop, time, duration):
    """Pauses on the frame at that time, at 10 frames a second."""
    left, top, right, _ = desktop.widget("scrub")
    desktop.click(left + (right - left) * (time + 0.05) / duration, top + 9)


def test_the_fov_of_a_keyed_camera_is_set_at_the_playhead(desktop, path):
    keys = "keyframes: [{time: 0, fov: 90}, {time: 4, fov: 60}]"
    path.write_text(SCENE.replace("fov: 90", keys), encoding="utf-8")
    scrub_to(open_editor(desktop, path), 2, 4)
    desktop.press("fov")
    desktop.type("40")
    camera = saved(desktop, path)["camera"]
    assert camera["keyframes"][2] == {"time": 2, "fov": 40} and "fov" not in camera


def test_a_key_colour_is_typed_over_and_a_bad_one_is_explained(desktop, path):
    keyed = "alpha: {mode: chroma, color: '#00ff00'}"
    path.write_text(SCENE.replace("width: 0.3", keyed), encoding="utf-8")
    open_editor(desktop, path).press("红色")
    desktop.press("key colour")
    desktop.type("greenish")
    eventually(lambda: "greenish is not a colour" in desktop.errors, "the error")
    desktop.press("key colour")
    desktop.type("#1020f0")
    assert saved(desktop, path)["objects"][0]["alpha"]["color"] == "#1020f0"


def test_an_object_that_waits_for_a_trigger_is_edited_at_the_playhead(desktop, path):
    keys = [{"time": 0, "opacity": 1}, {"time": 2, "opacity": 0.5}, {"time": 4, "opacity": 1}]
    held = f"autoplay: false\n    keyframes: {json.dumps(keys)}"
    path.write_text(SCENE.replace("width: 0.3", held), encoding="utf-8")
    open_editor(desktop, path).press("红色")
    scrub_to(desktop, 2, 4)
    desktop.press("opacity")
    desktop.type("0.25")
    keys[1]["opacity"] = 0.25
    assert saved(desktop, path)["objects"][0]["keyframes"] == keys


@pytest.mark.parametrize("way", ["field", "handle"])
def test_starting_to_change_a_keyed_property_pauses(desktop, path, way):
    keyed = "keyframes: [{time: 4, position: [0, 0, 0]}]"
    path.write_text(SCENE.replace("position: [0, 0, 0]", keyed), encoding="utf-8")
    select_red(open_editor(desktop, path))
    desktop.widget("Pause###play")
    desktop.press("position") if way == "field" else desktop.drag((535, 360), (635, 360))
    assert desktop.widget("Play###play")


def test_a_small_window_grows_within_the_screen(desktop, studio):
    desktop.open(studio.write([{"plane": [1, 1], "color": "red"}]), prelude=WIDGET_MAP)
    desktop.place_window(700, 450)
    desktop.key("Tab")
    eventually(lambda: desktop.window_box()[2:] == [1100, 640], "the window to grow")
    corner, size = np.reshape(desktop.window_box(), (2, 2))
    assert (corner >= 0).all() and (corner + size <= desktop.screen_size).all()


def test_reloading_keeps_the_last_good_scene_and_sees_other_files(desktop, path):
    desktop.open(path)
    desktop.shows(is_at((600, 350)))
    path.write_text(SCENE.replace("[0, 0, 0]", "[0.1, 0, 0]"), encoding="utf-8")
    desktop.shows(is_at((670, 350)), "the reload")
    path.write_text(SCENE.replace("width: 0.3", "widht: 0.3"), encoding="utf-8")
    eventually(lambda: "s.yaml:7: widht: did you mean width?" in desktop.errors)
    assert is_at((670, 350))(desktop.picture())
    path.write_text(SCENE.replace("red.png", "late.png"), encoding="utf-8")
    eventually(lambda: "file not found" in desktop.errors)
    for colour in ((0, 255, 0), (255, 0, 255)):
        write_picture(path.with_name("late.png"), solid(colour))
        desktop.shows(is_at((600, 350), colour), "the new picture")


def test_an_outside_edit_is_never_overwritten_unasked(editing, path):
    select_red(editing)
    editing.drag((535, 360), (635, 360))
    editing.settle()
    theirs = SCENE.replace("[0, 0, 0]", "[0, 0.2, 0]")
    path.write_text(theirs, encoding="utf-8")
    editing.press("Cancel")
    editing.key("ctrl+s")
    editing.widget("Overwrite it with mine")
    assert path.read_text(encoding="utf-8") == theirs
    editing.press("Load that version")
    editing.shows(is_at((560, 258)), "their version")


@pytest.mark.parametrize("answer", ["Save and close", "Discard my changes", "interrupt"])
def test_closing_with_unsaved_changes(editing, path, answer):
    editing.press("ring")
    editing.key("x", "q")
    editing.widget("Discard my changes")
    editing.interrupt() if answer == "interrupt" else editing.press(answer)
    assert editing.finish() == 0
    assert len(data(path)["objects"]) == (1 if answer == "Save and close" else 2)
    kept = [len(data(each)["objects"]) for each in path.parent.glob("*unsaved*")]
    assert kept == ([1] if answer == "interrupt" else [])


CLOSE_BUTTON = """
from scene.render.window.window import Window
def pressed(self):
    return os.path.exists("close") and not os.remove("close")
Window.take_close_request = pressed
"""


def test_the_close_button_asks_about_a_half_typed_field(desktop, path):
    desktop.open(path, prelude=WIDGET_MAP + CLOSE_BUTTON)
    desktop.key("Tab")
    desktop.press("ring")
    type_without_enter(desktop, "name", "half")
    desktop.settle()
    (desktop.folder / "close").touch()
    desktop.press("Save and close")
    assert desktop.finish() == 0 and data(path)["objects"][1]["name"] == "half"


def test_a_bare_clip_is_saved_as_a_scene_in_another_folder(desktop, tmp_path):
    desktop.open(write_clip(tmp_path / "a.mp4", [barcode(1)]), prelude=WIDGET_MAP)
    desktop.key("ctrl+s")
    desktop.widget("Cancel")
    desktop.settle()
    desktop.type("scenes/new")
    eventually((tmp_path / "scenes" / "new.yaml").exists)
    assert data(tmp_path / "scenes" / "new.yaml")["objects"] == [{"video": "../a.mp4"}]


def test_scrubbing_is_frame_exact_and_a_reload_keeps_the_time(desktop, studio):
    clip = write_clip(
        studio.folder / "count.mp4", [barcode(n) for n in range(100)], options={"crf": "18"}
    )
    entry = {"video": clip, "height": 1, "alpha": "opaque"}
    open_editor(desktop, studio.write([entry], size=(1200, 800), output={"fps": 10}))
    left, top, right, _ = desktop.widget("scrub")
    for start, end in ((10, 77), (90, 23)):
        desktop.drag(
            *[(left + (right - left) * (frame + 0.5) / 100, top + 9) for frame in (start, end)]
        )
        desktop.shows(lambda picture, end=end: read_barcode(picture[SPACE]) == end, f"frame {end}")
    studio.write(
        [entry, {"plane": [0.1, 0.1], "color": "red", "position": [0, 0.4, 0]}],
        size=(1200, 800),
        output={"fps": 10},
    )
    desktop.shows(lambda picture: box_of(picture).any(), "the reload")
    assert read_barcode(desktop.picture()[SPACE]) == 23


def test_dragging_on_a_frozen_tracked_anchor_slides_along_the_print(desktop, tmp_path):
    frames = [film([(artwork(1), 0.2, waving(n))], n) for n in range(38)]
    entry = {"plane": [0.07, 0.07], "color": "#ff00ff", "anchor": "card"}
    path = card_scene(tmp_path, frames, [entry])
    open_editor(desktop, path).shows(
        lambda picture: box_of(picture, (255, 0, 255)).any(), "the anchor"
    )
    desktop.key("f")
    desktop.press("plane")
    desktop.settle()
    start = middle(desktop.picture(), (255, 0, 255))
    desktop.drag(start + np.array([-12, 12]), start + np.array([48, 42]))
    desktop.shows(
        lambda picture: np.abs(middle(picture, (255, 0, 255)) - start - (60, 30)).max() < 6,
        "the move",
    )
    desktop.key("ctrl+s")
    x, y, z = eventually(
        lambda: json.loads(path.read_text().replace("position:", '"position":'))["objects"][0].get(
            "position"
        )
    )
    assert x > 0.02 and y < -0.005 and z == 0


def test_handles_show_only_while_the_anchor_is_in_view(desktop, tmp_path):
    frames = [film([(artwork(1), 0.2, waving(n))] * (n < 10), n) for n in range(40)]
    entry = {"plane": [0.07, 0.07], "color": "#ff00ff", "anchor": "card"}
    open_editor(desktop, card_scene(tmp_path, frames, [entry])).press("plane")

    def has_handles(picture):
        return (picture[SPACE] == (0xF0, 0x50, 0x50)).all(axis=-1).sum() > 20

    scrub_to(desktop, 0.5, 4)
    desktop.shows(has_handles, "the handles")
    desktop.key("space")
    desktop.shows(lambda picture: not has_handles(picture), "the handles to go")


def test_every_kind_of_object_offers_its_own_keys(desktop, path):
    write_clip(path.parent / "a.mp4", [solid((0, 0, 255))] * 3, sound=np.zeros(14_400))
    write_model(path.parent / "m.glb", motion="node")
    kinds = {
        "a": ({"video": "a.mp4"}, {"alpha", "matrix", "blend", "trim", "loop", "volume"}),
        "red": ({"image": "red.png"}, {"alpha", "blend"}),
        "m": ({"model": "m.glb"}, {"animation", "occluder", "loop"}),
        "box": ({"box": [1, 1, 1]}, {"color", "occluder"}),
        "plane": ({"plane": [1, 1]}, {"color", "occluder", "blend"}),
        "group": ({}, set()),
    }
    path.write_text(json.dumps({"objects": [entry for entry, _ in kinds.values()]}))
    open_editor(desktop, path).resize_window(1280, 900)
    every_key = set().union(*(keys for _, keys in kinds.values()))
    for name, (_, keys) in kinds.items():
        desktop.press(name)
        desktop.press("Time and sound")
        desktop.settle()
        shown = desktop.widgets().keys()
        assert shown & every_key == keys and "autoplay" in shown, name


def test_at_twice_the_scale_panels_and_hit_areas_are_twice_the_size(desktop, path):
    desktop.open(path, prelude=WIDGET_MAP, scale=2)
    desktop.key("Tab")
    desktop.settle()
    left, top, right, bottom = (round(2 * side) for side in desktop.widget("scrub"))
    picture = desktop.picture()
    assert picture.shape[0] - 80 < bottom <= picture.shape[0] and right <= picture.shape[1]
    # The inspector is 280 points wide, in so narrow a window.
    assert desktop.widget("right edge")[2] * 2 == picture.shape[1] - 560 and top > 0
    assert np.abs(picture[80, -556] - (28, 28, 33)).max() <= 2
    centre = box_of(picture[:, :-620], (255, 0, 0)).reshape(2, 2).mean(axis=0)
    desktop.click(centre[0] - 8, centre[1] + 8)
    assert left > 0 and desktop.widget("name")[0] * 2 > picture.shape[1] - 620
