"""What only Windows has: input methods that take the keys, and a scale for each monitor."""

import ctypes
import sys

import pyperclip
import pytest

from tests.editor.test_editor import saved
from tests.support.desktop import WIDGET_MAP, eventually
from tests.support.media import solid, write_picture

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="this is for Windows")

# An input method can be worked only from the window's own thread, so the test sends it expressions.
REMOTE = """
import ctypes, pathlib
from scene.render.window.window import Window
imm, user = ctypes.WinDLL("imm32"), ctypes.WinDLL("user32")
imm.ImmGetContext.restype = ctypes.c_void_p
def compose(text):
    return imm.ImmSetCompositionStringW(context, 9, text, len(text.encode("utf-16-le")), None, 0)
def accept():
    return imm.ImmNotifyIME(context, 0x15, 1, 0)
def polling(self, poll=Window.poll, asked=pathlib.Path("asked")):
    global context, window
    if asked.exists():
        window = self._window.get_window_handle().get_int_handle()
        context = ctypes.c_void_p(imm.ImmGetContext(window))
        pathlib.Path("answer").write_text(str(int(eval(pathlib.Path("question").read_bytes()))))
        asked.rmdir()
    poll(self)
Window.poll = polling
"""


def ask(desktop, expression):
    desktop.settle()
    (desktop.folder / "question").write_bytes(expression.encode())
    (desktop.folder / "asked").mkdir()
    eventually(lambda: not (desktop.folder / "asked").exists(), expression)
    return int((desktop.folder / "answer").read_bytes())


@pytest.fixture
def path(studio):
    return studio.write([{"name": "first", "box": [0.2, 0.2, 0.2]}])


@pytest.fixture
def naming(desktop, path):
    """In the name field, with the input method on."""
    (desktop.folder / "keep-input-method").touch()
    desktop.open(path, prelude=WIDGET_MAP + REMOTE)
    desktop.key("Tab")
    desktop.press("first")
    desktop.press("name")
    if not ask(desktop, "imm.ImmSetOpenStatus(context, 1) and imm.ImmGetOpenStatus(context)"):
        pytest.skip("no input method is installed")
    return desktop


def compose(desktop, text):
    if not ask(desktop, f"compose({text!r})"):
        pytest.skip("this input method takes no text from a program")


def test_composed_words_arrive_once_and_then_hotkeys_and_numbers_work(naming, path):
    compose(naming, "火焰𠮷")
    assert ask(naming, "accept()")
    ask(naming, "user.PostMessageW(window, 0x286, ord('龙'), 1)")  # WM_IME_CHAR
    naming.key("Return")
    naming.widget("火焰𠮷龙")
    assert not ask(naming, "bool(context)")
    naming.key("shift+d")
    naming.widget("火焰𠮷龙-2")
    naming.press("opacity")
    assert not ask(naming, "bool(context)")
    naming.type("0.25")
    first, copy = saved(naming, path)["objects"]
    assert (first["name"], copy["opacity"]) == ("火焰𠮷龙", 0.25)
    naming.press("name")
    assert ask(naming, "imm.ImmGetOpenStatus(context)")


def test_what_the_input_method_lets_through_is_typed(naming):
    naming.write("42")
    ask(naming, "user.PostMessageW(window, 0x102, ord('ก'), 1)")  # WM_CHAR, beyond the code page
    naming.key("Return")
    naming.widget("42ก")


def test_a_word_that_is_left_half_composed_holds_no_key_and_never_arrives(naming, path):
    compose(naming, "huo")
    naming.press("first")
    naming.press("opacity")
    naming.type("0.5")
    eventually(lambda: not ask(naming, "imgui.get_io().want_text_input"), "Enter to end the typing")
    naming.press("name")
    assert ask(naming, "imm.ImmGetCompositionStringW(context, 8, None, 0)") <= 0
    entry = saved(naming, path)["objects"][0]
    assert (entry["name"], entry["opacity"]) == ("first", 0.5)


def test_ctrl_v_pastes_once(desktop, path):
    desktop.open(path, prelude=WIDGET_MAP)
    desktop.key("Tab")
    desktop.press("first")
    desktop.press("name")
    theirs = pyperclip.paste()
    try:
        pyperclip.copy("fire 火")
        desktop.key("ctrl+v", "Return")
        assert saved(desktop, path)["objects"][0]["name"] == "fire 火"
    finally:
        pyperclip.copy(theirs)


ANOTHER_MONITOR = """
from scene.render.window import messages
real = messages._user.GetDpiForWindow
messages._user.GetDpiForWindow = lambda window: real(window) * (1 + os.path.exists("moved"))
"""


def test_the_scale_is_that_of_the_monitor_which_the_window_is_on(desktop, path):
    """Under Wine, WINE_DPI sets the first. The move to a second is simulated."""
    desktop.open(path, prelude=WIDGET_MAP + REMOTE + ANOTHER_MONITOR, scale=None)
    scale = ctypes.windll.user32.GetDpiForWindow(desktop.window) / 96
    assert desktop.window_box()[2] == round(640 * scale)
    desktop.key("Tab")
    desktop.settle()

    def pixels_a_point():
        return desktop.window_box()[2] / ask(desktop, "imgui.get_io().display_size.x")

    assert pixels_a_point() == pytest.approx(scale, rel=0.01)
    left, top, *_ = desktop.widget("first")
    desktop.click((left + 70) * scale, (top + 8) * scale)
    desktop.widget("name")
    (desktop.folder / "moved").touch()
    assert pixels_a_point() == pytest.approx(2 * scale, rel=0.01)


DROP = """
import struct
kernel = ctypes.WinDLL("kernel32")
kernel.GlobalAlloc.restype = ctypes.c_void_p
def drop(name):
    data = struct.pack("<5i", 20, 0, 0, 0, 1) + (os.path.abspath(name) + 2 * chr(0)).encode("utf-16-le")
    memory = ctypes.c_void_p(kernel.GlobalAlloc(0, len(data)))
    ctypes.memmove(memory, data, len(data))
    return user.PostMessageW(window, 0x233, memory, 0)
"""


def test_a_dropped_file_is_added(desktop, path):
    write_picture(desktop.folder / "火.png", solid((255, 0, 0)))
    desktop.open(path, prelude=WIDGET_MAP + REMOTE + DROP)
    desktop.key("Tab")
    ask(desktop, "drop('火.png')")
    desktop.widget("火")
    assert saved(desktop, path)["objects"][1] == {"image": "火.png"}
