"""Mock devices that answer as FFmpeg's dshow.c, avfoundation.m and v4l2.c do, through its real log."""

import errno
import os
import sys
from contextlib import closing, nullcontext
from types import SimpleNamespace

import av
import pytest

from scene.media.decode import webcam
from scene.media.decode.cameras import access
from tests.support.desktop import eventually

MICROPHONE = r"@device_cm_{33D9A762-90C8-11D0-BD43-00A0C911CE86}\wave_{1}"
VIRTUAL = r"@device_sw_{860BB310-5D01-11D0-BD3B-00A0C911CE86}\{2}"
USB = r"@device_pnp_\\?\usb#vid_1&pid_2#{65e8773d}\global"


def say(*pieces):
    for piece in pieces:
        av.logging.log(av.logging.INFO, "device", piece)


def refuse(code=errno.EIO):
    av.error.err_check(-code)


@pytest.fixture(autouse=True)
def no_real_devices(monkeypatch, tmp_path):
    monkeypatch.setattr(access, "_DEVICES", tmp_path)
    monkeypatch.setattr(access, "_macos_denies", lambda: False)
    monkeypatch.setattr(av, "enumerate_input_devices", lambda _: refuse())
    set_registry(monkeypatch, {})


def set_registry(monkeypatch, values):
    def open_key(root, name):
        if (key := (root, name.rpartition("\\")[2])) not in values:
            raise FileNotFoundError
        return nullcontext(key)

    registry = SimpleNamespace(
        HKEY_LOCAL_MACHINE="pc",
        HKEY_CURRENT_USER="user",
        OpenKey=open_key,
        QueryValueEx=lambda key, _: (values[key], 1),
    )
    monkeypatch.setattr(access, "import_module", lambda _: registry)


def set_listed(monkeypatch, *devices):
    listed = [SimpleNamespace(name=n, description=d, media_types=t) for n, d, t in devices]
    monkeypatch.setattr(av, "enumerate_input_devices", lambda _: listed)


def windows(monkeypatch, devices, modes=(), opens=True):
    """Fakes DirectShow. A mode is a size, and its shortest and longest frame time in 100 ns."""

    def fake_open(address, format, options):
        assert format == "dshow"
        if "list_devices" in options:
            for name, types, unique in devices:
                say(f'"{name}"', f" ({types}", ")", "\n", f'  Alternative name "{unique}"\n')
            refuse()
        if "list_options" in options:
            for size, shortest, longest in modes:
                rates = f"  min s={size} fps={1e7 / longest:g} max s={size} fps={1e7 / shortest:g}"
                say("  vcodec=mjpeg", rates, " (pc, bt470bg/bt709/unknown, center)", "\n")
            refuse()
        for size, shortest, longest in modes if opens else ():
            interval = int(1e7 / float(options["framerate"])) if "framerate" in options else longest
            if options.get("video_size", size) == size and shortest <= interval <= longest:
                return address, size, round(1e7 / interval)
        return refuse()

    monkeypatch.setattr(av, "open", fake_open)


def mac(monkeypatch, modes, denied=False):
    def fake_open(address, format, options):
        assert format == "avfoundation"
        if denied:
            say("Failed to create AV capture input device: Cannot use FaceTime\n")
            refuse()
        for size, top in modes:
            rate = float(options.get("framerate", 29.97))
            if options.get("video_size", size) == size and abs(rate - top) < 0.01:
                return address, size, round(top)
        say("Supported modes:\n", *(f"  {size}@[1.000000 {top:f}]fps\n" for size, top in modes))
        return refuse()

    set_listed(
        monkeypatch,
        ("0", "FaceTime", ["video"]),
        ("1", "Capture screen 0", ["video"]),
        ("0", "Microphone", ["audio"]),
    )
    monkeypatch.setattr(av, "open", fake_open)


@pytest.mark.parametrize("microphones", [[], ["audio"], ["none"]])
def test_windows_lists_its_cameras_whatever_its_microphones(monkeypatch, microphones):
    cameras = [('摄像头 "HD" (2)', "video", USB), ("Virtual", "none", VIRTUAL)]
    windows(monkeypatch, cameras + [("Mic", types, MICROPHONE) for types in microphones])
    assert webcam.list_cameras("win32") == [
        ("0", '摄像头 "HD" (2)', f"video={USB}"),
        ("1", "Virtual", f"video={VIRTUAL}"),
    ]
    assert av.logging.get_level() is None


@pytest.mark.parametrize(
    ("modes", "chosen"),
    [
        ([("640x480", 333333, 333333), ("1280x720", 166666, 2000000)], ("1280x720", 30)),
        ([("1280x720", 1000000, 1000000), ("960x540", 400000, 400000)], ("960x540", 25)),
        ([("160x120", 666667, 666667), ("1280x720", 666667, 666667)], ("1280x720", 15)),
    ],
)
def test_windows_opens_the_best_mode_on_offer(monkeypatch, modes, chosen):
    windows(monkeypatch, [("Front", "video", VIRTUAL), ("USB Cam", "video", USB)], modes)
    assert webcam.open_camera("usb", "win32") == (f"video={USB}", *chosen)


@pytest.mark.parametrize(
    ("modes", "chosen"),
    [
        ([("1920x1080", 25)], ("1920x1080", 25)),
        ([("3840x2160", 60), ("1280x720", 60.000240)], ("1280x720", 60)),
        ([("720x1280", 30), ("1280x720", 10), ("1920x1080", 30)], ("1920x1080", 30)),
    ],
)
def test_a_mac_opens_the_best_mode_on_offer(monkeypatch, modes, chosen):
    mac(monkeypatch, modes)
    assert webcam.open_camera("0", "darwin") == ("0:none", *chosen)
    for unlisted in ("1", "Microphone", "/etc/hostname"):
        with pytest.raises(webcam.CameraMissingError):
            webcam.open_camera(unlisted, "darwin")


def test_linux_falls_back_and_logs_each_mode_tried(monkeypatch, caplog):
    def fake_open(address, format, options):
        if options.get("video_size") == "1280x720":
            refuse(errno.EINVAL)
        return address, format, options["video_size"]

    set_listed(monkeypatch, ("/dev/video2", "B", []), ("/dev/video0", "A", []))
    monkeypatch.setattr(av, "open", fake_open)
    caplog.set_level("INFO", "alphastage")
    assert webcam.open_camera("2", "linux") == ("/dev/video2", "v4l2", "640x480")
    compressed, raw, opened = caplog.messages
    assert "mjpeg" in compressed and "refused" in raw and "640x480" in opened


def problem_on(platform, monkeypatch):
    open_camera = webcam.open_camera
    monkeypatch.setattr(webcam, "open_camera", lambda wanted: open_camera(wanted, platform))
    monkeypatch.setattr(webcam, "STALL_SECONDS", sys.maxsize)
    with closing(webcam.Webcam("0", webcam.device_source("0"))) as camera:
        return eventually(lambda: camera.problem)


def test_a_mac_that_denies_it_names_its_setting(monkeypatch):
    mac(monkeypatch, [], denied=True)
    assert "System Settings > Privacy & Security > Camera" in problem_on("darwin", monkeypatch)


@pytest.mark.parametrize("switch", [("pc", "webcam"), ("user", "webcam"), ("user", "NonPackaged")])
@pytest.mark.parametrize(
    ("value", "told"), [("Deny", "Let desktop apps"), ("Allow", "close other")]
)
def test_windows_tells_its_privacy_setting_from_a_busy_camera(monkeypatch, switch, value, told):
    windows(monkeypatch, [("Front", "video", USB)], opens=False)
    set_registry(monkeypatch, {switch: value})
    assert told in problem_on("win32", monkeypatch)


@pytest.mark.parametrize(("is_there", "told"), [(True, "video group"), (False, "plug one in")])
def test_linux_tells_a_forbidden_camera_from_none(monkeypatch, tmp_path, is_there, told):
    set_listed(monkeypatch)
    (tmp_path / ("video0" if is_there else "null")).touch()
    monkeypatch.setattr(os, "access", lambda *_: False)
    assert told in problem_on("linux", monkeypatch)
