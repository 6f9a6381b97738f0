"""WeChat's export, finished from the real window."""

from tests.editor.test_editor import saved
from tests.editor.test_from_nothing import open_full


def test_the_address_and_the_size_are_typed_in_and_a_wrong_one_is_refused(desktop, tmp_path):
    (path := tmp_path / "s.yaml").write_text(
        "export: {vendor: true}\nobjects: [{box: [1, 1, 1]}]\n"
    )
    open_full(desktop, path)
    for heading in ("Backdrop", "Camera", "Output"):
        desktop.press(heading)
    desktop.enter("base_url", "https://a.test/my ar/")
    desktop.enter("max_size", "1.5 mb")
    desktop.enter("max_size", "2")
    typed = {"vendor": True, "base_url": "https://a.test/my ar/", "max_size": "1.5 mb"}
    assert saved(desktop, path)["export"] == typed
