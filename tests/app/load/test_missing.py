"""Missing files: the window does without them and relinks them, and other commands fail."""

import shutil
from contextlib import closing, contextmanager

import pytest

from scene.app.live.open_scene import OpenScene
from scene.app.load.loader import Loader, load_project, read_document
from scene.model.errors import InputError
from tests.support.desktop import WIDGET_MAP, eventually
from tests.support.media import solid, write_picture
from tests.support.projects import strewn_project


@pytest.fixture
def path(tmp_path):
    return strewn_project(tmp_path)


@contextmanager
def opened(path):
    loader, said = Loader(placeholders=True), {}
    project = loader.load(read_document(path))
    with closing(
        OpenScene(loader, project, lambda topic, text, _: said.update({topic: text}))
    ) as scene:
        yield scene, said


@pytest.mark.slow
def test_any_one_file_may_be_missing(path, tmp_path):
    whole, loader = load_project(path), Loader(placeholders=True)
    # Without its unnamed matte a clip is opaque, which is no mistake.
    files = [each for each in whole.watched[1:] if each.exists() and "_alpha" not in each.name]
    assert len(files) > 15
    for file in files:
        file.rename(tmp_path / "away")
        project = loader.load(read_document(path))
        assert [each.path.stem for each in project.missing] == [file.stem]
        assert [(each.spec, bool(each.visual)) for each in project.items] == [
            (each.spec, bool(each.visual)) for each in whole.items
        ]
        with pytest.raises(InputError, match="not found"):
            load_project(path)
        (tmp_path / "away").rename(file)


@pytest.mark.parametrize(
    "command", ["check", "render -o a.png", "export --to web -o a", "collect -o a", "play"]
)
def test_other_commands_still_fail(cli, tmp_path, command):
    (tmp_path / "s.yaml").write_text("objects:\n  - video: gone.mp4\n")
    result = cli(*command.split(), "s.yaml")
    assert result.status == 2 and "s.yaml:2: video: file not found: gone.mp4" in result.err
    assert [each.name for each in tmp_path.iterdir()] == ["s.yaml"]


@pytest.mark.parametrize(
    ("old", "chosen"),
    [
        ("room.png", "room.png"),
        ("room.png", "."),
        ("key/matte.mp4", "key/matte.mp4"),
        ("火焰/%03d.png", "火焰/002.png"),
        ("smoke", "smoke/puff (2).png"),
        ("smoke", "smoke"),
    ],
)
def test_one_relink_mends_all_in_one_undo_step(path, tmp_path, old, chosen):
    (tmp_path / "stock").rename(tmp_path / "moved")
    with opened(path) as (scene, said):
        text = scene.text
        assert said["missing"].startswith("13 files are missing")
        assert scene.relink(tmp_path / "stock" / old, tmp_path / "moved" / chosen)
        assert scene.text == text.replace("../stock/", "../moved/")
        assert not scene.project.missing and said["missing"] is None
        scene.undo()
        assert scene.text == text and len(scene.project.missing) == 13


def test_relinking_to_another_name_keeps_the_name_that_triggers_use(tmp_path):
    write_picture(tmp_path / "final.png", solid((0, 255, 0)))
    (path := tmp_path / "s.yaml").write_text(
        "objects:\n  - image: logo.png\n  - {box: [1, 1, 1], triggers: [{when: tap, do: hide, target: logo}]}\n"
    )
    with opened(path) as (scene, _):
        assert scene.relink(tmp_path / "logo.png", tmp_path / "final.png")
        assert scene.project.document.data["objects"][0] == {"image": "final.png", "name": "logo"}


def test_a_wrong_choice_changes_nothing(path, tmp_path):
    (tmp_path / "stock/room.png").unlink()
    with opened(path) as (scene, said):
        for chosen in ("job", "nothing.png", "stock/lens.yml"):
            said["edit"] = None
            assert not scene.relink(tmp_path / "stock/room.png", tmp_path / chosen)
            assert said["edit"] and not scene.is_modified


def test_editing_and_saving_lose_nothing(path, tmp_path):
    shutil.rmtree(tmp_path / "stock")
    before = path.read_bytes().replace(b"width: 0.5", b"width: 0.7")
    with opened(path) as (scene, said):
        assert scene.edit([(("objects", 7, "width"), 0.7)]) and scene.save()
        assert path.read_bytes() == before
        assert not scene.edit([(("background",), "tael")]) and "not found" in said["edit"]
        assert scene.save(tmp_path / "copy.yaml")
    moved = before.replace(b"../stock", b"stock").replace(b"art/", b"job/art/")
    assert (tmp_path / "copy.yaml").read_bytes() == moved


@pytest.mark.parametrize(
    "name", ["stock", "shared lib", "job/art/gold.js", "stock/火焰", "stock/火焰/002.png"]
)
def test_what_goes_and_comes_back_is_noticed(path, tmp_path, name):
    with opened(path) as (scene, _):
        (tmp_path / name).rename(tmp_path / "away")
        eventually(lambda: scene.poll() or scene.project.missing)
        (tmp_path / "away").rename(tmp_path / name)
        eventually(lambda: scene.poll() or not scene.project.missing)
        assert scene.project.items[10].effect and not scene.is_modified


@pytest.mark.parametrize("background", ["simulator", "room.png", "gone.mp4"])
def test_the_window_opens_and_relinks(desktop, tmp_path, background):
    def has_green(picture):
        return ((picture[..., 1] > 240) & (picture[..., 0] < 20)).sum() > 500

    (tmp_path / "new").mkdir()
    write_picture(tmp_path / "room.png", solid((40, 40, 40), (640, 360)))
    write_picture(tmp_path / "new/a.png", solid((0, 255, 0)))
    (path := tmp_path / "s.yaml").write_text(
        f"background: {background}\nanchors: {{card: {{image: card.png, width: 0.1}}}}\n"
        f"objects: [{{image: old/a.png{', anchor: card' * (background != 'room.png')}}}]\n"
    )
    desktop.open(path, prelude=WIDGET_MAP)
    eventually(lambda: "Press L to relink" in desktop.errors)
    desktop.key("l")
    desktop.press("old/a.png")
    desktop.press("new/")
    desktop.press("a.png")
    desktop.press("Cancel")
    desktop.shows(has_green)
    desktop.key("ctrl+s")
    eventually(lambda: "new/a.png" in path.read_text())
    assert "card.png" in path.read_text() and background in path.read_text()
