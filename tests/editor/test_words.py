"""Whatever the editor shows has its Chinese."""

import ast
import sys

import pytest

from scene.app.live import command_table, commands
from scene.editor import words
from scene.editor.panels import inspector, start, toolbar
from scene.editor.picture import surface_tool
from scene.model.schema import Anchor, SceneObject
from scene.model.schema.descriptions import description
from scene.model.timing.keyframes import EASES
from scene.system.language import reads_chinese
from tests.conftest import ROOT

# Calls whose text is translated, and which of their arguments.
LABELS = dict.fromkeys(
    ["numbers", "text", "lines", "colour", "check", "choice", "choices", "read_only_text"], (0,)
)
SENTENCES = dict.fromkeys(
    ["tr", "section", "_heading", "_open", "_ask", "tell", "ask_for_file", "ask_for_name", "_run"],
    (0,),
)
LABELS |= {"number": (0,), "whole": (0,), "choose": (1,)}
SENTENCES |= {"button": (0, 1), "tool_button": (1, 2)}


def used_words():
    found = [*toolbar.MENUS, *start._TITLES.values(), *surface_tool._PROMPTS.values(), *EASES]
    found += [text for each in commands.COMMANDS for text in (each.name, each.help)]
    found += [text for row in command_table._MOUSE_HELP for text in row]
    for kind in SceneObject.kinds.values():
        for topic, keys in inspector._topics(kind).items():
            found += [
                topic,
                *keys,
                *(f"{key}?" for key in keys if description(kind, key)),
            ]
    found += [key + mark for key in Anchor.model_fields for mark in ("", "?")]
    for path in [*(ROOT / "scene/editor").rglob("*.py"), ROOT / "scene/app/live/file_menu.py"]:
        for call in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(call, ast.Call):
                name = getattr(call.func, "attr", getattr(call.func, "id", ""))
                for at in (LABELS | SENTENCES).get(name, ()):
                    parts = [
                        each
                        for part in call.args[at : at + 1]
                        for each in (part, getattr(part, "body", 0), getattr(part, "orelse", 0))
                    ]
                    found += [
                        each.value.split("##")[0]
                        for each in parts
                        if isinstance(getattr(each, "value", 0), str)
                    ]
                if name in ("_buttons", "_ask"):
                    choices = [each for each in call.args if isinstance(each, ast.Dict)]
                    found += [key.value for each in choices for key in each.keys]
    return list(dict.fromkeys(found))


def test_every_word_has_its_chinese():
    assert len(used_words()) > 250
    assert [each for each in used_words() if each not in words.chinese()] == []


@pytest.mark.skipif(sys.platform != "linux", reason="other systems keep it elsewhere")
@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"LANG": "zh_CN.UTF-8"}, True),
        ({"LANG": "zh_TW.UTF-8", "LC_ALL": "de_DE"}, False),
        ({"LANG": "zh_CN.UTF-8", "ALPHASTAGE_LANGUAGE": "en"}, False),
        ({}, False),
    ],
)
def test_the_language_is_the_systems(monkeypatch, variables, expected):
    for name in ("ALPHASTAGE_LANGUAGE", "LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        monkeypatch.delenv(name, raising=False)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert reads_chinese() == expected
