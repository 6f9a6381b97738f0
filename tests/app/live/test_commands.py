"""The window's table of commands agrees with itself and with the manual."""

import re

from scene.app.live import commands
from tests.conftest import ROOT


def test_no_two_commands_share_a_key_and_the_manual_names_each():
    manual = (ROOT / "docs" / "editor.md").read_text(encoding="utf-8")
    cells = " ".join(row.split("|")[1] for row in manual.splitlines() if row.startswith("|"))
    named = set(re.findall(r"Page \w+|[^\s,;]+", cells))
    assert {key for each in commands.COMMANDS for key in each.shortcuts} <= named
    keys = [(chord, each.needs_editor) for each in commands.COMMANDS for chord in each.keys.split()]
    assert len(keys) == len(set(keys))
