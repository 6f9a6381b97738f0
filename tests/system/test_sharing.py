"""Saves and outputs, among other programs and in folders that are not ours."""

import errno
import os
import stat
from contextlib import closing, suppress
from pathlib import Path

import pytest

from scene.app.live import open_scene
from scene.app.load.loader import Loader, read_document
from scene.model.errors import FileError, MachineError
from scene.model.source.document import parse
from scene.system.cache.folder import remember
from scene.system.files import atomic_write, sharing
from scene.system.files.atomic_write import staged
from scene.system.threads.worker import Worker
from tests.support.media import barcode, write_clip, write_picture


@pytest.fixture
def scanner(monkeypatch):
    """Refuses so many renames onto each file, as Windows does while another program reads it."""

    def start(refusals):
        seen, replace = [], Path.replace

        def busy(draft, target):
            seen.append(target)
            if seen.count(target) <= refusals:
                raise PermissionError(errno.EACCES, "Access is denied")
            return replace(draft, target)

        monkeypatch.setattr(Path, "replace", busy)
        return seen

    for module in (sharing, atomic_write):
        monkeypatch.setattr(module, "OPEN_FILES_ARE_LOCKED", True)
    monkeypatch.setattr(sharing, "_PAUSES", [0] * 5)
    return start


@pytest.mark.parametrize(
    ("arguments", "made"),
    [
        (["render", "-o", "out/a.png"], "a.png"),
        (["render", "-o", "out/%d.png", "--duration", 0.1], "0.png"),
        (["export", "--to", "xr-frame", "-o", "out"], "README.md"),
    ],
)
def test_outputs_wait_for_a_scanner(cli, studio, tmp_path, scanner, arguments, made):
    path = studio.write([{"video": write_clip(tmp_path / "a.mp4", [barcode(1)] * 2)}])
    seen = scanner(3)
    result = cli(arguments[0], path, *arguments[1:])
    assert result.status == 0, result.err
    assert (tmp_path / "out" / made).exists() and len(seen) >= 4


def test_the_cache_waits_for_a_scanner(tmp_path, scanner):
    scanner(3)
    remember(tmp_path / "a.json", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"new"]


def test_a_file_that_stays_in_use_is_named_and_left_as_it_was(tmp_path, scanner):
    path = tmp_path / "a.txt"
    path.write_text("old")
    path.chmod(stat.S_IREAD)
    scanner(99)
    with pytest.raises(MachineError, match=r"another program has a\.txt"), staged(path) as draft:
        draft.write_text("new")
    assert path.read_text() == "old" and atomic_write.is_read_only(path)
    assert list(tmp_path.iterdir()) == [path]


@pytest.fixture
def scene(studio, tmp_path):
    path = studio.write([{"image": write_picture(tmp_path / "a.png", barcode(0))}])
    loader = Loader()
    opened = open_scene.OpenScene(loader, loader.load(read_document(path)), lambda *_: None)
    with closing(opened):
        yield opened


def comment(scene, monkeypatch, words):
    text = f"{scene.text}\n# {words}"
    monkeypatch.setattr(open_scene, "edited", lambda document, _: parse(document.path, text))
    assert scene.edit([])
    return text


@pytest.mark.slow
def test_200_saves_succeed_while_the_file_is_watched(scene, monkeypatch):
    path = scene.project.document.path

    def watch():
        while watcher.rest(0.002):
            with suppress(OSError):
                path.stat()

    with closing(watcher := Worker("another watcher", watch)):
        watcher.start()
        for number in range(200):
            text = comment(scene, monkeypatch, number)
            assert scene.save()
            scene.poll()
            assert scene.text == text == path.read_bytes().decode()


def test_a_save_during_the_watchers_read_is_not_undone(scene, monkeypatch):
    read_text = open_scene.read_text

    def overtaken(path):
        monkeypatch.setattr(open_scene, "read_text", read_text)
        old = read_text(path)
        assert scene.save()
        return old

    comment(scene, monkeypatch, "new")
    monkeypatch.setattr(open_scene, "read_text", overtaken)
    assert scene._reload(files_changed=False).result is None


def test_a_forbidden_folder_is_refused_at_the_first_try(tmp_path, monkeypatch):
    tries = []

    def forbid(path, mode=0o777):
        tries.append(path)
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(os, "mkdir", forbid)
    with pytest.raises(FileError, match="cannot be written"), staged(tmp_path / "a.mp4"):
        pass
    assert len(tries) == 1


def test_drafts_are_not_made_in_private_folders(tmp_path, monkeypatch):
    """On Windows, mode 0o700 sets an owner-only ACL, which a file keeps when it is moved out."""
    modes, mkdir = set(), os.mkdir
    monkeypatch.setattr(os, "mkdir", lambda path, mode=0o777: modes.add(mode) or mkdir(path, mode))
    with staged(tmp_path / "a.txt") as draft:
        draft.write_text("new")
    (tmp_path / "plain.txt").touch()
    assert modes == {0o777}
    assert (tmp_path / "a.txt").stat().st_mode == (tmp_path / "plain.txt").stat().st_mode
