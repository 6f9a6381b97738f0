"""VAP, YYEVA and HEVC layers: reading, slots, refusals and fuzzing."""

import base64
import contextlib
import copy
import json
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scene.media.alpha import metadata, vap_yyeva
from scene.media.decode import hevc_layers
from tests.support.media import (
    assert_close,
    disc,
    gradient,
    grey,
    over,
    solid,
    write_clip,
    write_picture,
)

BEHIND = (0x20, 0x40, 0x80)
MATTE = disc(edge=0.3)
VAP = {
    "info": {
        "v": 2,
        "f": 3,
        "w": 96,
        "h": 64,
        "videoW": 160,
        "videoH": 80,
        "fps": 10,
        "rgbFrame": [4, 4, 96, 64],
        "aFrame": [104, 4, 48, 32],
    },
    "src": [
        {"srcId": "1", "srcType": "img", "srcTag": "[face]", "w": 16, "h": 16, "fitType": "fitXY"},
        {"srcId": "2", "srcType": "txt", "srcTag": "[who]", "w": 64, "h": 24, "color": "#00ff00"},
    ],
    "frame": [
        {
            "i": 2,
            "obj": [
                {
                    "srcId": "1",
                    "z": 0,
                    "frame": [70, 40, 16, 16],
                    "mFrame": [104, 44, 16, 16],
                    "mt": 90,
                }
            ],
        },
        {
            "i": 0,
            "obj": [
                {
                    "srcId": "1",
                    "z": 0,
                    "frame": [8, 8, 16, 16],
                    "mFrame": [104, 44, 16, 16],
                    "mt": 0,
                },
                {
                    "srcId": "2",
                    "z": 1,
                    "frame": [16, 36, 64, 24],
                    "mFrame": [128, 44, 16, 16],
                    "mt": 0,
                },
            ],
        },
    ],
}
YYEVA = {
    "descript": {
        "width": 160,
        "height": 80,
        "rgbFrame": [4, 4, 96, 64],
        "alphaFrame": [104, 4, 48.2, 31.9],
    },
    "effect": [
        {
            "effectId": 1,
            "effectTag": "face",
            "effectType": "img",
            "effectWidth": 16,
            "effectHeight": 16,
        }
    ],
    "datas": [
        {
            "frameIndex": 0,
            "data": [
                {"effectId": 1, "renderFrame": [8, 8, 16, 16], "outputFrame": [104, 44, 16, 16]}
            ],
        }
    ],
}


def yyeva_tag(payload):
    return f"yyeffectmp4json[[{base64.b64encode(zlib.compress(payload)).decode()}]]yyeffectmp4json"


def gift(folder, carrier, payload=None):
    frame = np.zeros((80, 160, 3))
    frame[4:68, 4:100] = over(gradient(), MATTE, 0)
    frame[4:36, 104:152] = grey(MATTE.reshape(32, 2, 48, 2).mean(axis=(1, 3)))
    frame[44:60, 104:112] = (255, 0, 0)
    frame[44:60, 128:144] = 255
    payload = payload or json.dumps(YYEVA if carrier == "tag" else VAP).encode()
    tags = {"comment": yyeva_tag(payload)} if carrier == "tag" else {}
    path = write_clip(folder / "a.mp4", [frame] * 3, subsample=False, tags=tags)
    if carrier == "box":
        path.write_bytes(path.read_bytes() + (len(payload) + 8).to_bytes(4) + b"vapc" + payload)
    elif carrier != "tag":
        (folder / carrier).write_bytes(b"\xef\xbb\xbf" + payload)
    return path


@pytest.mark.parametrize("carrier", ["box", "a.json", "vapc.json", "tag"])
def test_rectangles_come_from_metadata_and_unfilled_slots_draw_nothing(studio, probe, carrier):
    clip = gift(studio.folder, carrier)
    found = probe(clip)
    assert found["alpha"] == ("yyeva" if carrier == "tag" else "vap")
    assert (found["width"], found["height"], found["premultiplied"]) == (96, 64, True)
    assert_close(studio.fill(clip), over(gradient(), MATTE, BEHIND))


def test_unrelated_json_beside_a_clip_is_ignored(tmp_path, probe):
    assert probe(gift(tmp_path, "a.json", b'{"layers": []}'))["alpha"] != "vap"


@pytest.mark.parametrize("carrier", ["box", "tag"])
def test_a_picture_slot_is_masked_and_keeps_step(studio, carrier):
    face = write_picture(studio.folder / "face.png", solid((255, 255, 0)))
    entry = {"video": gift(studio.folder, carrier), "height": 1, "slots": {"face": face}}
    plain = over(gradient(), MATTE, BEHIND)
    first, second, last = plain.copy(), plain, plain.copy()
    first[8:24, 8:16] = 255, 255, 0
    if carrier == "box":
        last[40:48, 70:86] = 255, 255, 0
    frames = studio.frames([entry], [0, 0.1, 0.2, 0.3])
    for drawn, expected in zip(frames, [first, second, last, first], strict=True):
        assert_close(drawn, expected)


def test_a_text_slot_draws_each_chinese_character_in_the_clips_colour(studio):
    clip = gift(studio.folder, "box")
    pictures = [
        studio.draw([{"video": clip, "height": 1, "slots": {"who": text}}]) for text in ("一", "國")
    ]
    thin, dense = (
        (picture[..., 1] > 200) & (picture[..., 2] < 60) & (picture[..., 0] < 60)
        for picture in pictures
    )
    assert dense.sum() > 3 * thin.sum() > 0
    assert dense.sum() == dense[36:60, 16:80].sum()


def test_an_unknown_slot_names_the_real_ones(studio, cli):
    result = cli(
        "check", studio.write([{"video": gift(studio.folder, "box"), "slots": {"fase": "x"}}])
    )
    assert result.status == 2 and "did you mean [face]?" in result.err


@pytest.mark.parametrize(
    ("carrier", "payload", "words"),
    [
        ("box", b"{not json", "not valid JSON"),
        ("box", b"[" * 100_000, "not valid JSON"),
        ("box", b'{"info": {"rgbFrame": [0, 0, 9999, 64], "aFrame": [0, 0, 8, 8]}}', "not inside"),
        ("box", b'{"info": {"rgbFrame": [0, 0, NaN, 64], "aFrame": [0, 0, 8, 8]}}', "rgbFrame"),
        ("box", b'{"info": {"rgbFrame": [0, 0, -8, 64], "aFrame": [0, 0, 8, 8]}}', "empty"),
        ("tag", b" " * 20_000_000, "larger than"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_metadata_is_refused(tmp_path, cli, carrier, payload, words):
    result = cli("probe", gift(tmp_path, carrier, payload))
    assert result.status == 2 and words in result.err


def places(data, trail=()):
    yield trail
    if isinstance(data, dict | list):
        for key in data if isinstance(data, dict) else range(len(data)):
            yield from places(data[key], (*trail, key))


@pytest.mark.slow
@settings(max_examples=400)
@given(st.sampled_from([VAP, YYEVA]), st.data())
def test_fuzzed_json_parses_or_is_refused(document, data):
    document = copy.deepcopy(document)
    *trail, last = data.draw(st.sampled_from(list(places(document))[1:]))
    parent = document
    for key in trail:
        parent = parent[key]
    parent[last] = data.draw(
        st.sampled_from([None, -1, 0, 1e308, float("inf"), 10**400, "x", [], {}, [[]], True])
    )
    with contextlib.suppress(vap_yyeva.MetadataError):
        described = vap_yyeva.parse(json.dumps(document).encode())
        assert described.colour.width > 0 and np.isfinite(described.matte).all()


def damaged(original):
    edits = st.lists(st.tuples(st.integers(0, len(original) - 1), st.integers(0, 255)), max_size=4)

    def apply(changes, length):
        data = bytearray(original)
        for place, value in changes:
            data[place] = value
        return bytes(data[:length])

    return st.builds(apply, edits, st.none() | st.integers(0, len(original)))


@settings(max_examples=300)
@given(damaged(yyeva_tag(b'{"a": 1}').encode()))
def test_a_fuzzed_yyeva_tag_is_intact_or_refused(tag):
    with contextlib.suppress(vap_yyeva.MetadataError):
        assert metadata.inflate_yyeva(tag.decode("latin-1")) == b'{"a": 1}'


VPS, SEI = bytes([0x40, 0x01, 0x0C, 0x11, 0xFF]), bytes([0x4E, 0x01, 165, 1, 0, 0x80])
BASE, SECOND = bytes([0x26, 0x01, 0xAA]), bytes([0x26, 0x09, 0xBB])
PACKET = b"".join(len(unit).to_bytes(4) + unit for unit in (VPS, SEI, BASE, SECOND))
CONFIG = b"\1" + bytes(20) + b"\3\1\x20\0\1" + len(VPS).to_bytes(2) + VPS


def test_hevc_layers_become_two_one_layer_streams():
    units = hevc_layers.packet_units(PACKET, hevc_layers.read_config(CONFIG).length_bytes)
    header = b"\0\0\0\1\x40\x01\x0c\x01\xff\0\0\0\1\x26\x01"
    assert hevc_layers.split(units) == (header + b"\xaa", header + b"\xbb")
    assert hevc_layers.has_alpha_layer(units)
    assert not hevc_layers.has_alpha_layer([VPS, BASE, SECOND])


@settings(max_examples=400)
@given(damaged(CONFIG), damaged(PACKET))
def test_fuzzed_hevc_splits_into_layer_zero_or_is_refused(record, packet):
    with contextlib.suppress(hevc_layers.LayerError):
        config = hevc_layers.read_config(record)
        units = config.units + hevc_layers.packet_units(packet, config.length_bytes)
        hevc_layers.has_alpha_layer(units)
        assert all(stream[5] < 8 for stream in hevc_layers.split(units) if stream)
