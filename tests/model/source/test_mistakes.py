"""Bad scenes get a place and a remedy; untidy ones simply work."""

import json

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from scene.app.load.loader import load_project
from scene.model.errors import InputError
from scene.model.schema import Scene, SceneObject
from tests.conftest import ROOT
from tests.support.media import gradient, write_clip, write_picture

BOMB = "a: &a [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"{new}: &{new} [{', '.join(['*' + old] * 9)}]\n"
    for old, new in zip("abcdefgh", "bcdefghi", strict=True)
)


@pytest.fixture
def check(cli, tmp_path):
    write_picture(tmp_path / "a.png", gradient())
    write_clip(tmp_path / "a.mp4", [gradient()] * 3)
    (tmp_path / "junk.mp4").write_bytes(b"not a clip" * 50)
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile a.mp4\n")
    (tmp_path / "web.mp4").write_text("#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\na.mp4\n")

    def run(text):
        (tmp_path / "s.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return cli("check", "s.yaml")

    return run


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("objects:\n  - {text: Mei Lin, Designer}", 2, "text ends at its comma; put all"),
        ("objects:\n  - text: A\n    bold: true", 3, "use weight: bold"),
        ("objects:\n  - image: a.png\n    motion: {float: 0.02}", 3, "{amount: N}"),
        ("objects:\n  - image: a.png\n    crop: [10, 0, 0, 0]", 3, "a share of the picture"),
        ("objects:\n  - text: A\n    triggers: [{when: tap, do: open, url: a@b.c}]", 3, "mailto:"),
        (
            "objects:\n  - audio: song.mp3\n  - {text: A, triggers: [{when: tap, do: play, target: song}]}",
            2,
            "song.mp3",
        ),
        (
            "objects:\n  - image: a.png\n    positon: [0, 0, 0]",
            3,
            "positon: did you mean position?",
        ),
        ("objects:\n  - image: a.png\n    width: 1\n    width: 2", 4, "duplicate key width"),
        ("objects:\n  - image: a.png\n    opacity: .nan", 3, "not a number"),
        ("objects:\n  - image: a.png\n    position: [0, NaN, 0]", 3, "finite"),
        ("objects:\n  - image: a.png\n    width: true", 3, "not a number"),
        ("objects:\n  - image: a.png\n    position: [0, 0]", 3, "needs 3 numbers"),
        ("objects:\n  - image: a.png\n    alpha: rigth", 3, "did you mean right?"),
        ("objects:\n  - image: a.png\n    keyframes:\n      - {opacity: 1}", 4, "time: is missing"),
        ("objects:\n  - video: b.mp4", 2, "file not found"),
        ("objects:\n  - video:", 2, "name a file"),
        ("objects:\n  - video: junk.mp4", 2, "can be decoded"),
        ("objects:\n  - image: a.mp4", 2, "`video:`"),
        ("objects:\n  - video: list.mp4", 2, "playlist"),
        ("objects:\n  - video: web.mp4", 2, "playlist"),
        ("objects:\n  - video: http://localhost/a.mp4", 2, "network"),
        ("objects:\n  - video: a.mp4\n    alpha: native", 2, "no alpha channel"),
        ("objects:\n  - video: a.mp4\n    alpha: vap", 2, "no VAP metadata"),
        ('objects:\n  - video: "clips\\a.mp4"', 2, "backslash"),
        ("objects:\n\t- image: a.png", 2, "tabs"),
        ("objects:\n  - image： a.png", 2, "full-width"),
        ("objects:\n  - !!python/object/apply:os.getcwd []", 2, "tag"),
        ("output:\n  size: [100000, 100000]", 2, "too large"),
        ("\nbackground: #336699", 2, '"#336699" in quotes'),
        ("background: {color: #336699}", 1, '"#336699" in quotes'),
        ("camera: {position: [0, 0, 0]}", 1, "looks at"),
        ("version: 7", 1, "upgrade"),
        ("", 1, "empty"),
        ("objects: &a [{children: *a}]", 1, "aliases"),
        ("objects: " + "[" * 5000, 1, "nested"),
        ("# 场景\nobjects: []".encode("gbk"), 1, "UTF-8"),
    ],
)
def test_one_mistake_gives_one_line_with_place_and_remedy(check, text, line, words):
    result = check(text)
    assert result.status == 2
    assert result.err.startswith(f"s.yaml:{line}: ") and words in result.err
    assert result.err.count("\n") == 1


def test_an_alias_bomb_is_refused(check):
    assert "aliases" in check(BOMB).err


def test_every_mistake_is_reported_at_once(check):
    text = """\
outptu: {}
objects:
  - video: junk.mp4
    opacity: 2
  - 17
  - image: missing.png
    children:
      - {video: list.mp4, scale: big}
background: #fff
"""
    lines = {line.split(":")[1] for line in check(text).err.splitlines()}
    assert lines == {"1", "3", "4", "5", "6", "8", "9"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_people_save_them(tmp_path, encoding):
    (tmp_path / "素材").mkdir()
    picture = write_picture(tmp_path / "素材" / "Logo 1.PNG", gradient())
    text = "Objects:\r\n  - Image: .\\素材\\logo 1.png\r\n"
    text += "    ALPHA: Opaque\r\n    autoplay: No\r\n    loop: No\r\n    name: 007\r\n"
    (tmp_path / "场景.YAML").write_bytes(text.encode(encoding))
    spec = load_project(tmp_path / "场景.YAML").items[0].spec
    assert spec.image.samefile(picture)
    assert (spec.alpha.mode, spec.autoplay, spec.name) == ("opaque", False, "007")


KEYS = st.sampled_from(
    [*Scene.model_fields, *SceneObject.all_fields(), "mode", "time", "matte_rect"]
)
VALUES = st.recursive(
    st.sampled_from([None, True, 0, -1, 1e300, "", "a.png", "right", "#", "webcam", "x" * 300]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=12,
)


@pytest.mark.slow
@settings(max_examples=300)
@given(st.one_of(VALUES, st.builds(lambda value: {"objects": [value]}, VALUES)))
def test_any_data_loads_or_is_refused_with_lines(tmp_path, data):
    write_picture(tmp_path / "a.png", gradient())
    (tmp_path / "s.yaml").write_text(json.dumps(data, indent=1))
    try:
        assert load_project(tmp_path / "s.yaml").duration > 0
    except InputError as error:
        assert all(mistake.line and mistake.message for mistake in error.mistakes)


@pytest.mark.slow
def test_the_published_schema_is_current_and_fits_the_examples(cli):
    schema = json.loads(cli("schema").out)
    assert schema == json.loads((ROOT / "docs" / "scene.schema.json").read_text(encoding="utf-8"))
    for path in [ROOT / "scene.yaml", *ROOT.glob("examples/*.yaml")]:
        jsonschema.validate(YAML(typ="safe").load(path), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"objects": [{"alpha": "rigth"}]}, schema)


def test_a_no_break_space_is_named_on_its_own_line(cli, tmp_path):
    (tmp_path / "s.yaml").write_text(
        "background:\xa0black\nobjects:\n  - box: [1, 1, 1]\n", encoding="utf-8"
    )
    assert "s.yaml:1: not valid YAML: there is a no-break space" in cli("check", "s.yaml").err
