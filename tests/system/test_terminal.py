"""What reaches the terminal on each system."""

import os
import subprocess
import sys

import pytest

from scene.system.terminal import advice
from tests.conftest import ROOT

# The loader prints as Apple's runtime does, when it loads OpenCV's library.
ON_A_MAC = """
import os, sys
from importlib.machinery import ExtensionFileLoader
from scene.system.terminal.native_output import hide_duplicate_class_warning
create = ExtensionFileLoader.create_module
def noisy(self, spec):
    if spec.name == "cv2":
        os.write(2, b"objc[7]: Class AVFFrameReceiver is implemented in both a and b.\\nother\\n")
    return create(self, spec)
ExtensionFileLoader.create_module = noisy
hide_duplicate_class_warning(sys.argv[1])
assert not {"av", "cv2"} & sys.modules.keys()
import av, cv2
assert cv2.add(1, 2).any()
"""
IN_CODE_PAGE_1252 = """
import sys
sys.stderr.reconfigure(encoding="cp1252")
from scene.cli import main
main()
"""


def printed(code, *arguments):
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONIOENCODING"}
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.run(command, capture_output=True, cwd=ROOT, env=environment).stderr.decode()


def test_only_the_duplicate_class_warning_is_hushed():
    assert "AVFFrameReceiver" in printed(ON_A_MAC, "linux")
    assert printed(ON_A_MAC, "darwin").split() == ["other"]


def test_piped_output_is_utf_8():
    assert "火焰.yaml" in printed(IN_CODE_PAGE_1252, "check", "火焰.yaml")


@pytest.mark.parametrize("topic", advice._ADVICE)
def test_only_linux_is_told_to_run_linux_commands(topic):
    for platform in ("win32", "darwin"):
        words = advice.advice(topic, platform)
        assert words != advice.advice(topic, "linux") and "sudo" not in words
