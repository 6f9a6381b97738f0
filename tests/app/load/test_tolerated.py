"""Mistakes that fail a command, but do not keep the window shut."""

import pytest

from scene.app.load.loader import Loader, read_document
from scene.model.errors import InputError


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"text": "Hi", "font": "No Such Family"}, "font: "),
        ({"box": [1, 1, 1], "loop": True}, "loop: "),
    ],
)
def test_the_window_opens_and_says_what_to_mend(studio, entry, words):
    document = read_document(studio.write([entry]))
    project = Loader(placeholders=True).load(document)
    assert project.items[0].visual and project.notices[0].message.startswith(words)
    with pytest.raises(InputError, match=words):
        Loader().load(document)
