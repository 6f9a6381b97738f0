"""`switch`, `delay`, several targets, and links."""

import pytest

from scene.app.load.loader import load_project
from scene.model.schema import Trigger
from scene.model.timing.events import Event
from scene.model.timing.timeline import Timeline


def test_a_delayed_switch_swaps_both_ways_in_any_order_of_asking(studio):
    swap = {"when": "tap", "do": "switch", "target": ["a", "b", "a"], "delay": 0.5}
    objects = [{"name": "a"}, {"name": "b", "visible": False}, {"name": "c", "triggers": [swap]}]
    timeline = Timeline(load_project(studio.write(objects)))
    taps = [Event(1, "tap", "c"), Event(1.2, "tap", "c"), Event(3, "tap", "c")]
    for time, shown in {4: "b", 1.4: "a", 1.5: "b", 1.8: "a", 3.49: "a"}.items():
        opacities = timeline.at(timeline.director.at(time, taps)).opacities
        assert opacities[:2].tolist() == [shown == "a", shown == "b"]


@pytest.mark.parametrize(
    ("typed", "opened"),
    [
        (" HTTPS://example.com/a b?c=1#d", "https://example.com/a%20b?c=1#d"),
        ('http://example.com:8080/"<中>', "http://example.com:8080/%22%3C%E4%B8%AD%3E"),
        ("tel:+86 (10) 1234-5678", "tel:+861012345678"),
        ("mailto:a@example.com?subject=Hi there", "mailto:a@example.com?subject=Hi%20there"),
    ],
)
def test_an_address_is_made_plain(typed, opened):
    assert Trigger(when="tap", do="open", url=typed).url == opened


@pytest.mark.parametrize(
    "keys",
    [
        *(
            {"url": url}
            for url in (
                *("javascript:alert(1)", "file:///etc/hosts", "data:text/html,x", "example.com"),
                *("https://", "https:example.com", "https://a.example@b.example", "tel:call me"),
                *(
                    "https://a.example/\nb",
                    "mailto:nobody",
                    "https://[",
                    "https://a.example/" + "x" * 3000,
                ),
            )
        ),
        {},
        {"url": "https://example.com", "when": "found"},
        {"url": "https://example.com", "delay": 1},
        {"url": "https://example.com", "do": "hide"},
    ],
)
def test_any_other_link_is_refused_as_the_scene_loads(studio, cli, keys):
    result = cli("check", studio.write([{"triggers": [{"when": "tap", "do": "open"} | keys]}]))
    assert result.status == 2 and len(result.err.splitlines()) == 1


def test_a_render_with_a_scripted_tap_opens_nothing(studio, cli, monkeypatch):
    monkeypatch.setattr("webbrowser.open", pytest.fail)
    link = {"when": "tap", "do": ["open", "hide"], "url": "https://example.com"}
    objects = [{"name": "a", "plane": [2, 2], "triggers": [link]}]
    picture = studio.draw(objects, 1, taps=[{"time": 0.5, "object": "a"}])
    assert tuple(picture[32, 48, :3]) == (0x20, 0x40, 0x80)
