"""The player's decisions, tried without threads or files: the test takes each thread's turn itself."""

from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from scene.media.decode.planner import QUEUE_LENGTH, Planner
from scene.model.timing.playback import Playback
from scene.model.video.clip import Clip, FrameTimes, Picture
from scene.model.video.frame import Frame

PICTURE = Picture(())


class Simulation:
    """A planner with a decoder that makes one frame for each `step`."""

    def __init__(self, length=100, gop=25, **timing):
        times = FrameTimes.regular(length, 10)
        keyframes = range(0, length, gop)
        self.clip = Clip(Path("a"), "generated", "", "", 2, 2, times, keyframes=keyframes)
        self.playback = Playback(times, **timing)
        self.planner = Planner(self.clip, self.playback)
        self.decoded, self.opened, self.cache = [], [], None
        self._steps = self._decoder()

    def step(self, count=1):
        for _ in range(count):
            next(self._steps)

    def show(self, position, *, live=False, jumped=False):
        self.planner.is_live = live
        self.planner.request(position, jumped=jumped)
        for _ in range(1000):
            if self.planner.collect() or live:
                return (frame := self.planner.take()) and frame.number
            self.step()
        raise AssertionError("the player would wait for ever")

    def start_caching(self, frames):
        self.cache = frames
        return self.planner.set_cached(frames)

    def _decoder(self):
        position = None
        while True:
            if (position := self.planner.start_pass(position)) is None:
                yield
            else:
                position = yield from self._one_pass(position)

    def _one_pass(self, start):
        planner, playback = self.planner, self.playback
        first = playback.index_of(start)
        self.opened.append(first)
        for number in range(self.clip.keyframe_before(first), playback.last + 1):
            self.decoded.append(number)
            position = start + number - first
            if number >= first and self.cache is not None:
                self.cache.setdefault(number, Frame(number, None))
            yield
            if planner.has_seek:
                return None
            if number < first:
                continue
            while not planner.has_room_for(position):
                yield
            planner.put(position, Frame(number, PICTURE))
            if (
                number < playback.last
                and (after := planner.position_after(position)) != position + 1
            ):
                return after
        return position + 1 if playback.repeats else None


def test_it_decodes_a_few_frames_ahead_and_across_the_loop_point():
    clip = Simulation(length=10)
    assert [clip.show(position) for position in range(9)] == [*range(9)]
    clip.step(50)
    assert clip.decoded == [position % 10 for position in range(9 + QUEUE_LENGTH + 1)]


def test_a_short_jump_decodes_on_and_a_long_one_starts_at_a_keyframe():
    clip = Simulation()
    assert [clip.show(position, jumped=True) for position in (0, 20, 80)] == [0, 20, 80]
    # The decoder has begun one frame more each time.
    assert clip.decoded == [*range(22), *range(75, 82)] and clip.opened == [0, 80]


def test_a_live_decoder_that_falls_behind_shows_what_it_has_and_catches_up_at_a_keyframe():
    clip, shown = Simulation(length=200), []
    clip.show(0)
    for tick in range(1, 40):
        clip.step()
        shown.append(clip.show(4 * tick, live=True))
    assert shown == sorted(shown) and len(set(shown)) > 20
    assert all(4 * tick - number < 40 for tick, number in enumerate(shown, 1))
    assert (clip.planner.due, clip.planner.shown) == (4 * 39 + 1, len({0, *shown}))


def test_a_late_short_loop_is_decoded_whole_once_and_then_the_decoder_rests():
    clip = Simulation(length=60, gop=10)
    clip.start_caching({})
    clip.show(0)
    for tick in range(1, 80):
        clip.step()
        clip.show(5 * tick, live=True)
    assert clip.decoded == [*range(60)] and clip.planner.is_idle
    assert [clip.show(position, live=True) for position in (400, 401, 7)] == [40, 41, 7]


def test_dropping_the_cache_costs_a_seek_only_if_the_decoder_had_skipped():
    clip = Simulation(length=20)
    clip.start_caching({})
    clip.show(0)
    clip.step(10)
    clip.show(2)
    assert not clip.start_caching({})
    for position in range(3, 60):
        clip.show(position)
    assert clip.start_caching(None) and clip.show(60) == 0


def test_frames_that_the_decoder_skipped_are_made_after_all_when_their_cache_goes():
    clip = Simulation()
    clip.start_caching({number: Frame(number, PICTURE) for number in range(60)})
    clip.show(0)
    clip.step(20)
    assert clip.opened == [60] and clip.start_caching(None)
    assert clip.show(1) == 1


def test_a_keyframe_stands_in_while_scrubbing_but_never_for_an_exact_frame():
    planner = (clip := Simulation()).planner
    clip.show(0, live=True)
    clip.show(70, live=True, jumped=True)
    planner.start_pass(None)
    assert planner.wants_preview(20) and not planner.wants_preview(2)
    planner.put_preview(Frame(50, PICTURE))
    assert clip.show(70, live=True) == 50 and planner.shown == 0
    planner.put(70, Frame(70, PICTURE))
    assert clip.show(70, live=True) == 70
    planner.put_preview(Frame(50, PICTURE))
    assert clip.show(70, live=True) == 70


MOVES = st.tuples(
    st.sampled_from(["wait", "live", "scrub", "cache", "no cache"]),
    st.one_of(st.integers(0, 2), st.integers(-90, 90)),
    st.integers(0, 12),
)


@settings(max_examples=300)
@given(
    st.sampled_from([1, 7, 40]),
    st.sampled_from([0, 1.2]),
    st.sampled_from([None, 0, 0.5, 2.1]),
    st.lists(MOVES, max_size=40),
)
def test_whatever_came_before_a_wait_ends_on_the_frame_that_is_due(gop, start, loop_from, moves):
    clip = Simulation(40, gop, start=start, loop_from=loop_from)
    playback, tick = clip.playback, 0
    clip.show(playback.position_at(0))
    for move, ticks, steps in moves:
        clip.step(steps)
        if "cache" in move:
            clip.start_caching({} if move == "cache" else None)
        tick = max(tick + ticks, 0)
        position = playback.position_at(tick / 10)
        number = clip.show(position, live=move in ("live", "scrub"), jumped=move != "live")
        assert move in ("live", "scrub") or number == playback.index_of(position)
