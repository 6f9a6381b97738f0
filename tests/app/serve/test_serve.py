"""The command and the editor's button, as they are used."""

import errno
import re
import signal
import socket
import sys
from contextlib import closing
from unittest.mock import Mock

import cv2
import numpy as np
import pytest

from scene.app.load.loader import Loader, read_document
from scene.app.serve import network
from scene.app.serve.preview import Preview
from scene.export.web import npm
from tests.support.desktop import WIDGET_MAP, eventually
from tests.support.media import solid, write_clip, write_picture
from tests.support.serving import NO_LIBRARIES, ON_LOOPBACK, ask, serving

SQUARE = {"plane": [0.2, 0.2], "color": "red", "name": "square"}


def test_a_taken_port_no_network_and_a_mistake_are_explained(cli, studio, monkeypatch):
    monkeypatch.setattr(network, "local_addresses", list)
    path = studio.write([SQUARE])
    result = cli("serve", path)
    assert result.status == 1 and "no local network" in result.err and not result.out
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = cli("serve", path, "--host", "127.0.0.1", "--port", port)
        assert result.status == 1 and f"port {port} is in use" in result.err and not result.out
        monkeypatch.setattr(network, "_USUAL_PORTS", [port, 0])
        with network.listen("127.0.0.1", None).socket as other:
            assert other.getsockname()[1] != port
    monkeypatch.setattr(socket, "create_server", Mock(side_effect=OSError(errno.EADDRNOTAVAIL, "")))
    result = cli("serve", path, "--host", "127.0.0.1")
    assert result.status == 2 and "not an address of this computer" in result.err
    result = cli("serve", studio.write([{"image": "absent.png"}]), "--host", "127.0.0.1")
    assert result.status == 2 and "absent.png" in result.err


@pytest.mark.slow
def test_edits_are_followed_and_a_mistake_keeps_the_last_good_version(studio):
    picture = write_picture(studio.folder / "a.png", solid((255, 0, 0)))
    with serving(studio.write([SQUARE, {"image": picture}]), NO_LIBRARIES) as served:
        assert re.fullmatch(r"https://127\.0\.0\.1:\d+/[\w-]{22}/", served.address)
        assert "▀" in served.said() and "\x1b" not in served.said()

        def fetched(name="scene.json"):
            return ask(served.address, name).body

        red = fetched("assets/a.png")
        write_picture(picture, solid((0, 0, 255)))
        eventually(lambda: fetched("assets/a.png") != red)
        good = fetched()
        studio.write([SQUARE | {"opacity": "very"}])
        eventually(lambda: "keep the last good version" in served.said())
        assert fetched() == good and re.search(r"scene\.yaml:\d+: .*opacity", served.said())
        studio.write([SQUARE | {"name": "mended"}])
        eventually(lambda: b"mended" in fetched())
        assert ask(served.address, "assets/a.png").status == 404
        if sys.platform != "win32":
            served.process.send_signal(signal.SIGINT)
            assert served.process.wait(20) == 0 and not served.process.stdout.read()
        assert "Traceback" not in served.said()


def test_stand_ins_are_not_sent_and_stopping_interrupts_a_pack(studio, monkeypatch):
    def loaded(*objects):
        return Loader(placeholders=True).load(read_document(studio.write(objects)))

    def progress(steps, *_):
        for step in steps:
            packed.append(step)
            preview.stop()
            yield step

    monkeypatch.setattr(npm, "read", lambda *_: b"")
    packed = []
    with closing(Preview(loaded(SQUARE), "127.0.0.1", 0, progress)) as preview:
        address = eventually(lambda: preview.address)
        preview.show(loaded({"image": "absent.png"}))
        [(_, text)] = eventually(preview.news)
        assert "absent.png" in text and b"square" in ask(address, "scene.json").body
        preview.show(loaded({"video": write_clip(studio.folder / "a.mp4", [solid((9, 9, 9))] * 9)}))
        eventually(lambda: preview.worker.has_ended)
        assert len(packed) == 1 and not preview.worker.failure


def test_the_editors_button_shows_a_code_follows_unsaved_edits_and_stops(desktop, studio):
    path = studio.write([SQUARE], size=(720, 480))
    prelude = f"{WIDGET_MAP}{ON_LOOPBACK}{NO_LIBRARIES}network._USUAL_PORTS = [0]"
    desktop.open(path, prelude=prelude)
    desktop.key("Tab")
    desktop.press("Phone")

    def scanned():
        return cv2.QRCodeDetectorAruco().detectAndDecode(desktop.picture().astype(np.uint8))[0]

    eventually(lambda: "https://" in desktop.errors)
    address = eventually(scanned, "the code")
    assert b"square" in ask(address, "scene.json").body
    desktop.press("square")
    desktop.press("Delete")
    eventually(lambda: b"square" not in ask(address, "scene.json").body)
    assert "square" in path.read_text()
    desktop.press("Phone")
    eventually(lambda: not scanned(), "the code to go")
    with pytest.raises(OSError):
        eventually(lambda: not ask(address))
