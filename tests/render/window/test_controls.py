"""The order and places of keys and clicks, on a device that is fed as each system feeds it."""

from itertools import pairwise
from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st
from panda3d import core

from scene.render.window.controls import Controls


class Device:
    """Panda3D makes its own only for a window, so this holds the same two lists."""

    def __init__(self):
        self.moves, self.events = [], []

    def enable_pointer_events(self):
        pass

    def get_pointer_events(self):
        moves = core.PointerEventList()
        for x, y in self.moves:
            moves.add_event(True, x, y, 0, 0)
        self.moves = []
        return moves

    def get_button_events(self):
        events, self.events = self.events, []
        return SimpleNamespace(events=events)

    def button(self, name, down):
        kinds = {key: getattr(core.ButtonEvent, key) for key in ("T_down", "T_up", "T_keystroke")}
        kind = kinds["T_down" if down else "T_up"]
        self.events.append(SimpleNamespace(button=core.ButtonHandle(name), type=kind, **kinds))


def ticks(controls, count=200):
    controls.read()
    return [(controls.take(), controls.pointer) for _ in range(count)]


POINTS = st.tuples(st.integers(1, 999), st.integers(1, 999))
DRAGS = st.lists(st.lists(POINTS, min_size=3, max_size=5), min_size=1, max_size=4).filter(
    lambda drags: all(a != b for a, b in pairwise(point for drag in drags for point in drag))
)


# How often Panda3D notes the pointer: at a click's press and release, and at a key's.
NOTES = {"linux": (1, 1, 2, 1), "win32": (1, 0, 1, 0), "darwin": (0, 0, 0, 0)}


@given(DRAGS, st.sampled_from(list(NOTES)), st.booleans(), st.booleans())
def test_clicks_of_one_tick_keep_their_places(monkeypatch, drags, system, enters, types):
    monkeypatch.setattr("scene.render.window.controls.sys", SimpleNamespace(platform=system))
    device, (press, release, key_press, key_release) = Device(), NOTES[system]
    controls = Controls(device)
    device.moves += [(0, 5)] * 2 * enters
    for approach, start, *path in drags:
        if system == "win32":
            controls.note_click(*start)
            controls.note_click(*path[-1])
        device.moves += [approach, start] + [start] * press
        device.button("mouse1", True)
        device.moves += path + path[-1:] * (release + types * (key_press + key_release))
        for event in [("mouse1", False)] + [("g", True), ("g", False)] * types:
            device.button(*event)
    device.moves.append((1000, 0))
    taken = ticks(controls)
    clicks = [at for strokes, at in taken for stroke in strokes if stroke.is_mouse]
    assert len(clicks) == 2 * len(drags) and taken[-1] == ([], (1000, 0))
    assert clicks[::2] == [drag[1] if press else (1000, 0) for drag in drags]
    if system != "darwin":
        assert clicks[1::2] == [drag[-1] for drag in drags]


def test_a_tick_takes_one_press_but_any_number_of_repeats_and_wheel_steps():
    device = Device()
    wheel = [("wheel_up", True), ("wheel_up", False)] * 3
    for event in [("control", True), *[("z", True)] * 3, *wheel, ("y", True), ("s", True)]:
        device.button(*event)
    controls = Controls(device)
    controls.read()
    assert controls.take(is_busy=True) == []
    taken = [strokes for strokes, _ in ticks(controls, 4)]
    assert [len(strokes) for strokes in taken] == [2, 9, 1, 0]
    assert [strokes[-1].chord for strokes in taken[:3]] == ["control+z", "control+y", "control+s"]
    assert taken[1][0].repeat and not taken[0][1].repeat


def test_a_trackpad_counts_by_time_and_a_wheel_by_notch(monkeypatch):
    def notches(count, seconds_apart):
        times = iter(step * seconds_apart for step in range(count))
        clock = SimpleNamespace(perf_counter=lambda: next(times))
        monkeypatch.setattr("scene.render.window.controls.time", clock)
        device = Device()
        for down in [True, False] * count:
            device.button("wheel_up", down)
        taken = ticks(Controls(device), 1)[0][0]
        return sum(stroke.amount for stroke in taken if stroke.down)

    assert notches(5, 0.2) == 5
    assert 5 < notches(61, 0.01) < 7
