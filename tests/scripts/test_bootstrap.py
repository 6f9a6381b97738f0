"""Set-up on Pythons and systems that have no wheels."""

import ast
import subprocess
import sys
import zipfile

import pytest

from scripts import install
from tests.conftest import ROOT

BOOTSTRAP = ROOT / "scripts" / "bootstrap.py"
A_PC = """
import os, platform, runpy, struct, sys, sysconfig
sys.path[0] = os.path.abspath("scripts")
sysconfig.get_config_vars()
platform.system, sysconfig.get_platform = lambda: "Windows", lambda: "win-amd64"
"""
A_MAC = (
    "platform.system, sysconfig.get_platform = lambda: 'Darwin', lambda: 'macosx-11.0-arm64'\n"
    "platform.release = lambda: "
)


def said_on(machine):
    """It is given no command, so a machine that it accepts gets the usage."""
    script = f"{A_PC}{machine}\nrunpy.run_path({str(BOOTSTRAP)!r}, run_name='__main__')"
    result = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True
    )
    assert result.returncode == 1
    return result.stderr.strip()


@pytest.mark.parametrize(
    ("machine", "words"),
    [
        ("sys.version_info = (3, 10, 9)", "on Python 3.10, so install"),
        ("sys.version_info = (3, 15, 0)", "on Python 3.15, so install"),
        ("sysconfig.get_config_var = {'Py_GIL_DISABLED': 1}.get", "free-threaded"),
        ("struct.calcsize = lambda _: 4", "32-bit"),
        ("platform.python_implementation = lambda: 'PyPy'", "PyPy"),
        ("sysconfig.get_platform = lambda: 'win-arm64'", "install the x64 build"),
        (A_MAC + "'22.6.0'", "macOS 14"),
    ],
    ids=["old", "new", "free-threaded", "32-bit", "PyPy", "Windows on Arm", "macOS 13"],
)
def test_one_sentence_says_what_to_install(machine, words):
    said = said_on(machine)
    assert words in said and "install" in said and "\n" not in said and ". " not in said


@pytest.mark.parametrize(
    "machine",
    ["sys.version_info = (3, 11, 0)", "sys.version_info = (3, 14, 9)", A_MAC + "'23.0.0'"],
    ids=["3.11", "3.14", "macOS 14"],
)
def test_the_supported_are_let_through(machine):
    assert "bootstrap.py demo" in said_on(machine)


def test_it_has_no_syntax_that_would_stop_an_old_python_first():
    source = BOOTSTRAP.read_bytes()
    nodes = list(ast.walk(ast.parse(source, feature_version=(3, 4))))
    assert source.isascii() and not any(isinstance(node, ast.JoinedStr) for node in nodes)
    assert not any(getattr(node, key, None) for node in nodes for key in ("annotation", "returns"))


@pytest.mark.slow
def test_a_package_with_no_wheel_is_never_built(tmp_path, monkeypatch, capfd):
    with zipfile.ZipFile(tmp_path / "unbuilt-1.0.zip", "w") as archive:
        archive.writestr("unbuilt-1.0/setup.py", "")
    lock = tmp_path / "lock.txt"
    lock.write_text(f"--no-index\n--find-links {tmp_path.as_uri()}\nunbuilt==1.0\n")
    monkeypatch.setattr(install, "PYTHON", tmp_path / install.PYTHON.relative_to(install.VENV))
    monkeypatch.setattr(install, "VENV", tmp_path)
    with pytest.raises(subprocess.CalledProcessError):
        install.install_python_packages(lock)
    assert "No matching distribution found for unbuilt" in capfd.readouterr().err
