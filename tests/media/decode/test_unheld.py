"""A playing file stays the designer's. Every system runs the way of reading that Windows needs."""

import shutil
from contextlib import closing

import numpy as np
import pytest
from PIL import Image

from scene.app.frame.step import FrameStep
from scene.app.live.open_scene import OpenScene
from scene.app.load.loader import Loader, read_document
from scene.media.decode.clips import open_clip, read_pictures
from scene.model.errors import FileError
from scene.render.host import headless_host
from scene.system.files import sharing
from tests.support.desktop import eventually
from tests.support.media import barcode, solid, write_clip


@pytest.fixture(autouse=True)
def unheld(monkeypatch):
    monkeypatch.setattr(sharing, "OPEN_FILES_ARE_LOCKED", True)
    monkeypatch.setattr(sharing, "_BLOCK_BYTES", 1000)


def write(path, first=0):
    frames = [barcode(first + number) for number in range(40)]
    if path.suffix != ".webp":
        return write_clip(path, frames)
    head, *rest = map(Image.fromarray, frames)
    head.save(path, save_all=True, append_images=rest, lossless=True, duration=100)
    return path


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".webp"])
@pytest.mark.parametrize("action", ["replace", "rename", "delete", "overwrite", "rename folder"])
def test_a_playing_file_can_be_changed_and_that_is_noticed(tmp_path, suffix, action):
    (tmp_path / "clips").mkdir()
    path, new = write(tmp_path / f"clips/火焰{suffix}"), write(tmp_path / f"new{suffix}", 100)
    with closing(read_pictures(open_clip(path))) as pictures:
        next(pictures)
        {
            "replace": lambda: new.replace(path),
            "rename": lambda: path.rename(tmp_path / "old"),
            "delete": path.unlink,
            "overwrite": lambda: shutil.copyfile(new, path),
            "rename folder": lambda: path.parent.rename(tmp_path / "old"),
        }[action]()
        with pytest.raises(sharing.ChangedError):
            list(pictures)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts", ".avi"])
def test_it_decodes_and_seeks_as_ffmpegs_own_reader_does(tmp_path, monkeypatch, suffix):
    frames = [barcode(number) for number in range(40)]
    path = write_clip(tmp_path / f"a{suffix}", frames, options={"g": "8", "bf": "0"})

    def decoded():
        return {n: each.planes[0][:, :96].copy() for n, each in read_pictures(open_clip(path), 20)}

    ours = decoded()
    monkeypatch.setattr(sharing, "OPEN_FILES_ARE_LOCKED", False)
    theirs = decoded()
    assert 39 in ours and ours.keys() == theirs.keys()
    assert all(np.array_equal(ours[number], theirs[number]) for number in ours)


@pytest.mark.parametrize("size", [0, 999, 1000, 5500])
def test_any_read_gives_the_files_own_bytes(tmp_path, size):
    data = np.random.default_rng(0).bytes(size)
    (tmp_path / "a").write_bytes(data)
    file = sharing.ReopeningFile(tmp_path / "a")
    assert file.read() == data and file.tell() == size
    for start, count in [(5400, 500), (10, 4000), (999, 2), (9000, 1)]:
        file.seek(start)
        assert file.read(count) == data[start : start + count]


def test_a_change_in_the_middle_of_a_read_is_one_clean_error(tmp_path, capfd):
    noise = np.random.default_rng(0).integers(0, 255, (14, 256, 256, 3), np.uint8)
    path = write_clip(tmp_path / "a.avi", list(noise), codec="rawvideo", options={})
    with closing(read_pictures(open_clip(path))) as pictures:
        next(pictures)
        path.write_bytes(path.read_bytes() + b"more")
        with pytest.raises(sharing.ChangedError):
            list(pictures)
    assert not capfd.readouterr().err


@pytest.mark.parametrize("name", ["list.mp4", "list.m3u8", "list.ffconcat"])
@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile other.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\nother.ts\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_opens_no_other_file(tmp_path, name, text):
    write(tmp_path / "other.ts")
    (tmp_path / name).write_text(text)
    with pytest.raises(FileError, match="playlist"):
        open_clip(tmp_path / name)


def test_pack_replaces_a_playing_clip_and_it_reloads(cli, studio, tmp_path):
    write_clip(tmp_path / "a.mp4", [solid((200, 0, 0), (96, 64))] * 40)
    Image.fromarray(solid((0, 200, 0), (96, 64))).convert("RGBA").save(tmp_path / "new.png")
    path = studio.write([{"video": "a.mp4", "height": 1}])
    loader = Loader(placeholders=True)
    project = loader.load(read_document(path))
    with (
        closing(OpenScene(loader, project, lambda *_: None)) as scene,
        closing(FrameStep(headless_host(), project, project.size, live=True)) as step,
    ):
        assert step.picture_at(0.3)[32, 48, :3].tolist() == pytest.approx([0, 0, 200], abs=6)
        result = cli("pack", "new.png", "-o", "a.mp4", "--alpha", "vap")
        assert result.status == 0, result.err
        eventually(lambda: scene.poll() or scene.project is not project)
        step.load(scene.project)
        assert step.picture_at(0.3)[32, 48, :3].tolist() == pytest.approx([0, 200, 0], abs=6)
