import getpass
import os
import sys

import pytest

from scene.app.doctor import checks, examine
from scene.app.doctor.privacy import redact
from scene.media.decode.cameras import access, devices
from scene.system.terminal.advice import advice


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    """A check on a busy machine may need more time than users are made to wait."""
    monkeypatch.setattr(examine, "_SECONDS", 600)


@pytest.fixture
def doctor(cli, monkeypatch):
    """Runs the command, with `code` in place of some checks. Those in `real` are left alone."""

    def run(code="", real=()):
        prelude = f"""
import os, runpy, time
from scene.app.doctor import checks, finding
for check in finding.CHECKS:
    if check.name not in {real!r}:
        setattr(checks, check.name, lambda _: finding.Finding("fine"))
{code}
runpy.run_module("scene.app.doctor", run_name="__main__")
"""
        monkeypatch.setattr(examine, "RUN_CHECK", (sys.executable, "-c", prelude))
        result = cli("doctor")
        rows = [line.split() for line in result.out.splitlines()[1:] if not line.startswith(" ")]
        result.states = {row[1]: row[0] for row in rows}
        return result

    return run


@pytest.mark.slow
def test_it_really_draws_decodes_and_plays(monkeypatch, tmp_path):
    monkeypatch.setenv("ALPHASTAGE_SOUND", "null")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "scene.py").write_text("raise SystemExit('the wrong scene')")
    wanted = [c for c in examine.CHECKS if c.name in ("opengl", "decoding", "sound", "cache")]
    findings = [finding for _, finding in examine.examine(wanted)]
    assert [finding.works for finding in findings] == [True] * 4, findings


@pytest.mark.slow
@pytest.mark.parametrize("name", ["opengl", "decoding"])
def test_a_wrong_pixel_fails_it(doctor, name):
    code = "near = checks._is_near; checks._is_near = lambda colour: near(colour[::-1])"
    result = doctor(code, real=[name])
    assert result.status == 1 and list(result.states.values()).count("FAILED") == 1


def test_missing_extras_are_not_failures(doctor, tmp_path, monkeypatch):
    monkeypatch.setenv("ALPHASTAGE_CHROMIUM", str(tmp_path / "none"))
    result = doctor("os.environ['PATH'] = ''", real=["npm", "browser"])
    assert result.status == 0 and result.states["npm"] == result.states["Browser"] == "optional"
    assert advice("npm") in result.out and advice("browser") in result.out


def test_a_crash_does_not_stop_the_others(doctor):
    result = doctor("checks.opengl = lambda _: os._exit(139)")
    assert result.status == 1 and advice("opengl") in result.out and "139" in result.out
    assert result.states["OpenGL"] == "FAILED" and result.states["Browser"] == "ok"


def test_a_hang_is_ended(monkeypatch):
    monkeypatch.setattr(
        examine, "RUN_CHECK", (sys.executable, "-c", "import time; time.sleep(999)")
    )
    monkeypatch.setattr(examine, "_SECONDS", 0)
    findings = [finding for _, finding in examine.examine(examine.CHECKS[:2])]
    assert ["no answer" in finding.detail for finding in findings] == [True, True]


def test_an_error_does_not_give_away_the_user(doctor, monkeypatch, tmp_path):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "alice"))
    result = doctor("checks.fonts = lambda _: open(os.path.expanduser('~/gone.ttf'))")
    assert "gone.ttf" in result.out and "alice" not in result.out
    assert tmp_path.name not in result.out


@pytest.mark.parametrize(
    "text",
    [
        r"'C:\\Users\\Alice Wong\\a.dll'",
        r"C:\Users\ALICEW~1\AppData\Local\Temp",
        "/Users/alice/Library",
        "Alice's iPhone",
        "awong的麦克风",
    ],
)
def test_names_and_homes_are_taken_out(monkeypatch, text):
    monkeypatch.setattr(os.path, "expanduser", lambda _: "/Users/alice")
    monkeypatch.setattr(getpass, "getuser", lambda: "awong")
    assert not any(name in redact(text).lower() for name in ("alice", "wong"))
    assert redact("Mesa 22.3, with malice") == "Mesa 22.3, with malice"


def test_cameras_are_counted_but_not_named(monkeypatch, tmp_path):
    monkeypatch.setattr(devices, "list_cameras", lambda: [devices.Device("0", "Bo's iPhone", "0")])
    monkeypatch.setattr(access, "is_denied", lambda: False)
    finding = checks.cameras(tmp_path)
    assert finding.works and "1 found" in finding.detail and "Bo" not in finding.detail
    monkeypatch.setattr(access, "is_denied", lambda: True)
    assert checks.cameras(tmp_path)[1:] == (advice("camera"), False)
