"""Pinning objects to the screen in the editor, and moving them in and out of pinned groups."""

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from scene.editor.edits import anchors, arranging, changes, clipboard, pinning
from scene.editor.edits.spaces import SceneSpaces
from scene.model.geometry.transforms import QUAD_CORNERS
from scene.model.timing.timeline import Timeline
from tests.editor.test_arranging import after, load, named
from tests.editor.test_editor import is_at, open_editor, saved

SCENE = """\
anchors:
  tag: {marker: 3, width: 0.02}
  ground: {plane: floor}
objects:
  - {name: a, plane: [0.2, 0.1], screen: top-left, position: [0.1, 0, 0], rotation: [0, 0, 30]}
  - name: b
    screen: top-left
    scale: 2
    position: [0, -0.3, 0]
    children:
      - {name: c, plane: [0.1, 0.1], position: [0.1, 0.2, 0]}
      - {name: d, plane: [0.2, 0.05], position: [0.3, 0.1, 0], visible: false}
  - {name: e, plane: [0.3, 0.2], screen: bottom, anchor: tag}
  - {name: frame, image: assets/card.jpg, screen: center, fit: cover}
  - {name: speck, image: assets/card.jpg, anchor: tag, rotation: [90, 0, 0], position: [0, 0, 0.01], shadow: true}
  - {name: print, image: assets/card.jpg, anchor: tag, fit: cover}
  - name: giant
    anchor: ground
    position: [4, 0, -9]
    keyframes: [{time: 0, position: [4, 9, -9]}, {time: 1, position: [4, 0, -9]}]
    children: [{name: body, plane: [3, 8], position: [0, 4, 0], billboard: true, behind: people}]
"""


def layout(project):
    return SceneSpaces(project, {}, {}, 16 / 9)


def corners(project, aspect=16 / 9):
    """Returns the corners of each quad, by name, once its keyframes have played."""
    timeline = Timeline(project)
    clocks = timeline.director.at(0, [])
    shapes = timeline.at(clocks._replace(elapsed=[2] * len(clocks.elapsed)), aspect=aspect).shapes
    items = enumerate(project.items)
    return {it.name: (QUAD_CORNERS @ shapes[at].T)[:, :3] for at, it in items if it.visual}


def assert_is_sensible(points):
    sides = np.ptp(points, axis=0)
    assert 0.1 < sides.max() < 0.8 and sides[:2].min() > 0.04
    assert (np.abs(points[:, :2]) < (8 / 9, 0.5)).all()


@pytest.mark.slow
@settings(max_examples=30, suppress_health_check=[HealthCheck.too_slow])
@given(st.data())
def test_any_run_of_moves_and_groups_leaves_all_in_place_on_every_screen(data):
    project = first = load(SCENE[: SCENE.index("  - {name: frame")])
    for _ in range(3):
        groups = [each for each in project.items if not each.visual]
        items = named(project, data.draw(st.sets(st.sampled_from("abcde"), min_size=1, max_size=2)))
        action = data.draw(st.sampled_from(["group", "ungroup", "move"]))
        if action == "group" and items:
            change, _ = arranging.grouped(layout(project), items)
        elif action == "ungroup" and (full := [each for each in groups if each.spec.children]):
            change, _ = arranging.ungrouped(layout(project), data.draw(st.sampled_from(full)))
        else:
            parent = data.draw(
                st.sampled_from([None, *(it for it in project.items if not it.helper)])
            )
            change, _ = arranging.moved(layout(project), items, parent, None, 0)
        project = after(project, change)
    for aspect in (16 / 9, 0.5):
        for name, points in corners(first, aspect).items():
            assert corners(project, aspect)[name] == pytest.approx(points, abs=2e-3), name


def test_a_group_is_pinned_itself_only_if_its_objects_share_a_side():
    project = load(SCENE)
    for names, screen, own in (
        ("ab", "top-left", [None] * 2),
        ("ae", None, ["top-left", "bottom"]),
    ):
        change, place = arranging.grouped(layout(project), named(project, [*names]))
        grouped = after(project, change)
        group = grouped.items[grouped.numbers[place]].spec
        assert (group.screen, [each.screen for each in group.children]) == (screen, own)


@pytest.mark.parametrize(("name", "seen"), [("speck",) * 2, ("print",) * 2, ("giant", "body")])
def test_what_comes_to_the_screen_has_a_sensible_size_and_place(name, seen):
    project = load(SCENE)
    [item], [group] = named(project, [name]), named(project, ["b"])
    pinned = after(project, pinning.pinned(layout(project), item, "bottom-right"))
    assert_is_sensible(points := corners(pinned)[seen])
    assert points[2, :2] == pytest.approx((8 / 9 - 0.04, -0.46)) and not pinned.notices
    inside = after(project, arranging.moved(layout(project), [item], group, None, 0)[0])
    assert named(inside, [seen])[0].screen == "top-left" and not inside.notices
    assert 0.1 < np.ptp(corners(inside)[seen], axis=0).max() < 0.8


def test_what_leaves_the_screen_suits_its_anchor():
    project = load(SCENE)
    freed = after(project, pinning.pinned(layout(project), *named(project, ["e"]), None))
    assert corners(freed)["e"][1] == pytest.approx((0.006, 0.004, 0))


def test_another_side_drops_the_offset_and_keeps_the_size():
    project = load(SCENE)
    moved = after(project, pinning.pinned(layout(project), *named(project, ["b"]), "right"))
    assert corners(moved)["d"][1, 0] == pytest.approx(8 / 9 - 0.04)
    assert np.ptp(corners(moved)["d"], axis=0) == pytest.approx((0.4, 0.1, 0))


def test_shares_do_not_follow_an_anchors_width_and_a_copied_child_stays_pinned():
    project = load(SCENE)
    resized = after(project, anchors.resized(project, "tag", 0.5))
    assert corners(resized)["e"] == pytest.approx(corners(project)["e"])
    text = clipboard.text_of(project, named(project, ["c"]))
    pasted = after(project, clipboard.pasted_objects(project, text)[0])
    assert corners(pasted)["c-2"][0, :2] == pytest.approx((0.04 - 8 / 9, 0.46))


@pytest.mark.parametrize("keys", ["", ", keyframes: [{time: 0, scale: 0.5}]"])
def test_a_drag_shows_what_its_release_will_give(keys):
    project = load(f"objects: [{{name: it, plane: [0.2, 0.1], screen: top-left{keys}}}]")
    [item] = project.items
    shown = changes.previewed(project, "scale", {item: [2, 2, 2]})
    released = after(project, changes.object_values(item, {"scale": [2, 2, 2]}, 0))
    assert corners(shown)["it"] == pytest.approx(corners(released)["it"])


def test_a_groups_outermost_child_moves_and_the_others_stay():
    project = load(SCENE)
    values = pinning.with_groups_held(project, "position", {named(project, ["c"])[0]: [0, 0.3, 0]})
    before, now = corners(project), corners(changes.previewed(project, "position", values))
    assert now["c"] == pytest.approx(np.add(before["c"], (-0.2, 0.2, 0)))
    assert now["d"] == pytest.approx(before["d"])


IN_WINDOW = """\
output: {size: [1200, 700]}
camera: {position: [0, 0, 0.5], fov: 90}
objects: [{name: it, plane: [0.4, 0.2], color: red, position: [0.3, 0.1, 0]}]
"""
SHARE = 660 * 700 / 1200  # pixels. The picture's middle is at (560, 335).


def test_pin_drag_scale_and_undo_with_the_mouse(desktop, tmp_path):
    (path := tmp_path / "s.yaml").write_text(IN_WINDOW)
    open_editor(desktop, path).press("it")
    desktop.press("on screen")
    desktop.press("bottom-left")
    corner = np.array([230 + 0.04 * SHARE, 335 + 0.46 * SHARE])
    desktop.shows(is_at(start := corner + np.multiply((0.1, -0.05), SHARE)), "the pin")
    desktop.key("Escape")
    desktop.drag((600, 300), (700, 350))  # An orbit leaves it where it is.
    desktop.click(*(grip := np.add(start, (-25, 10))))
    desktop.widget("on screen")
    desktop.drag(grip, grip + np.array([77, -3]))  # It is drawn back to the bottom margin.
    desktop.shows(is_at(middle := np.add(start, (77, 0))), "the drag")
    desktop.key("s")
    desktop.drag(middle, middle + np.array([60, -60]))
    entry = saved(desktop, path)["objects"][0]
    assert entry["position"] == pytest.approx([0.2, 0, 0], abs=0.003)
    assert (entry["plane"], entry["scale"]) == ([0.2, 0.1], pytest.approx(2, abs=0.03))
    desktop.key("ctrl+z", "ctrl+z")
    desktop.shows(is_at(start), "the undo")
    desktop.choose("Add", "Screen label")
    assert saved(desktop, path)["objects"][1]["screen"] == "top"


def test_a_click_taps_it_and_the_hint_keeps_clear_of_it(desktop, tmp_path):
    button = "screen: bottom-left, triggers: [{when: tap, do: hide}]"
    (path := tmp_path / "s.yaml").write_text(IN_WINDOW.replace("position: [0.3, 0.1, 0]", button))
    desktop.open(path)

    def red(picture):
        return np.argwhere((picture == (255, 0, 0)).all(axis=2))[:, ::-1]

    desktop.shows(lambda picture: len(red(picture)), "the button")
    picture = desktop.picture()
    assert len(red(picture)) == pytest.approx(0.08 * len(picture) ** 2, rel=0.03)
    desktop.click(*red(picture).mean(axis=0))
    desktop.shows(lambda picture: not len(red(picture)), "the tap")
