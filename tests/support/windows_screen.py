"""The one desktop of Windows, driven with real input. Keys and buttons are named as for xdotool."""

import ctypes
import subprocess
import sys
import tempfile
import time
from ctypes import byref, c_size_t, c_void_p, wintypes
from pathlib import Path

import pytest
from filelock import FileLock
from PIL import ImageGrab

user, kernel, native = map(ctypes.WinDLL, ("user32", "kernel32", "ntdll"))
user.VkKeyScanW.argtypes, user.VkKeyScanW.restype = [wintypes.WCHAR], wintypes.SHORT

_KEYS = {"Tab": 9, "Return": 13, "shift": 16, "ctrl": 17, "alt": 18, "Escape": 27, "space": 32}
_KEYS |= {"End": 35, "Home": 36, "Left": 37, "Up": 38, "Right": 39, "Down": 40, "Delete": 46}
_KEYS |= {"BackSpace": 8, **{f"F{number}": 111 + number for number in range(1, 13)}}
_BUTTON_DOWN = {1: 0x2, 2: 0x20, 3: 0x8}  # Each release is twice its press.
_MOVE_TO, _WHEEL, _EXTENDED_KEY, _KEY_UP = 0x8001, 0x800, 1, 2
_CTRL_C, _CONSOLE_CLOSED = 0, 2
_KEEP_SIZE, _KEEP_PLACE, _ANY_SIZE, _TOPMOST, _PER_MONITOR_DPI = 1, 2, 0x400, -1, -3

# The same process can take this lock again without waiting.
_TURN = FileLock(Path(tempfile.gettempdir(), "alphastage-desktop.lock"))

# Keys must type their own letters whatever the tester's language, and Ctrl-C may be inherited as ignored.
_PRELUDE = """
import ctypes, os
if not os.path.exists("keep-input-method"):
    ctypes.windll.imm32.ImmDisableIME(-1)
ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)
"""


class Screen:
    display = ""

    def __init__(self):
        user.SetThreadDpiAwarenessContext(c_void_p(_PER_MONITOR_DPI))
        self.screen_size = user.GetSystemMetrics(0), user.GetSystemMetrics(1)
        if self.screen_size[0] < 1400 or self.screen_size[1] < 900:
            pytest.skip("the screen is smaller than 1400x900")
        _TURN.acquire()

    def start(self, script, arguments, env, **options):
        # The python.exe of a venv only starts the real one, whose process is the one to stop.
        self.app = subprocess.Popen(
            [sys._base_executable, "-c", _PRELUDE + script, *arguments],
            env=env | {"__PYVENV_LAUNCHER__": sys.executable},
            creationflags=subprocess.CREATE_NO_WINDOW,
            **options,
        )

    def find_window(self):
        window, owner, title = None, wintypes.DWORD(), ctypes.create_unicode_buffer(300)
        while window := user.FindWindowExW(None, window, None, None):
            user.GetWindowThreadProcessId(window, byref(owner))
            if owner.value == self.app.pid and user.IsWindowVisible(window):
                user.GetWindowTextW(window, title, len(title))
                if title.value.endswith("alphastage"):
                    self.window = window
                    return window
        return None

    def focus(self):
        """Brings the window to the front, by joining the one thread that may give the front away."""
        if (front := user.GetForegroundWindow()) != self.window:
            threads = kernel.GetCurrentThreadId(), user.GetWindowThreadProcessId(front, None)
            user.AttachThreadInput(*threads, True)
            user.SetForegroundWindow(self.window)
            user.AttachThreadInput(*threads, False)

    def key(self, *names):
        for name in names:
            self._chord(
                [_KEYS.get(part) or user.VkKeyScanW(part) & 0xFF for part in name.split("+")]
            )

    def write(self, text):
        for character in text:
            held, code = divmod(user.VkKeyScanW(character), 256)
            modifiers = [_KEYS["shift"] + bit for bit in range(3) if held >> bit & 1]
            self._chord([*modifiers, code])

    def point(self, x, y, flags=0):
        left, top, *_ = self.window_box()
        # Windows counts in 65536ths of the screen.
        x, y = (
            int((start + round(at) + 0.5) * 65536 / side)
            for start, at, side in zip((left, top), (x, y), self.screen_size, strict=True)
        )
        self._require_focus()
        user.mouse_event(_MOVE_TO | flags, x, y, 0, c_size_t())

    def click(self, x, y, button=1, held=None):
        for code in [_KEYS[held]] if held else ():
            user.keybd_event(code, user.MapVirtualKeyW(code, 0), 0, c_size_t())
        self.drag((x, y), (x, y), button)
        for code in [_KEYS[held]] if held else ():
            user.keybd_event(code, user.MapVirtualKeyW(code, 0), _KEY_UP, c_size_t())

    def drag(self, start, end, button=1):
        self.point(*start, _BUTTON_DOWN[button])
        self.point(*end, 2 * _BUTTON_DOWN[button])

    def scroll_up(self):
        self._require_focus()
        user.mouse_event(_WHEEL, 0, 0, 120, c_size_t())

    def move_window(self, x, y):
        frame, (left, top, *_) = self._frame(), self.window_box()
        self._place(x + frame.left - left, y + frame.top - top, 0, 0, _KEEP_SIZE)

    def resize_window(self, width, height):
        frame, (*_, old_width, old_height) = self._frame(), self.window_box()
        width += frame.right - frame.left - old_width
        height += frame.bottom - frame.top - old_height
        self._place(0, 0, width, height, _KEEP_PLACE | _ANY_SIZE)

    def window_box(self):
        """Returns the left, top, width and height of the window, without its frame."""
        corner, inside = wintypes.POINT(), wintypes.RECT()
        user.ClientToScreen(self.window, byref(corner))
        user.GetClientRect(self.window, byref(inside))
        return [corner.x, corner.y, inside.right, inside.bottom]

    def grab(self, box):
        return ImageGrab.grab(box)

    def suspend(self):
        assert native.NtSuspendProcess(c_void_p(int(self.app._handle))) == 0

    def resume(self):
        native.NtResumeProcess(c_void_p(int(self.app._handle)))

    def interrupt(self):
        self._console_event(_CTRL_C)

    def hang_up(self):
        """Closes the program's console, and then ends the program, as Windows does."""
        self._console_event(_CONSOLE_CLOSED)
        kernel.TerminateProcess(c_void_p(int(self.app._handle)), 0)

    def close(self):
        _TURN.release()

    def _chord(self, codes):
        self._require_focus()
        for flags, order in ((0, codes), (_KEY_UP, codes[::-1])):
            for code in order:
                extended = _EXTENDED_KEY * (_KEYS["End"] <= code <= _KEYS["Delete"])
                user.keybd_event(code, user.MapVirtualKeyW(code, 0), flags | extended, c_size_t())
            time.sleep(0.03)

    def _require_focus(self):
        """Fails unless the window is in front, so that no input reaches the tester's programs."""
        self.focus()
        assert user.GetForegroundWindow() == self.window, "another window has the keyboard"

    def _frame(self):
        user.GetWindowRect(self.window, byref(frame := wintypes.RECT()))
        return frame

    def _place(self, *box_and_flags):
        user.SetWindowPos(self.window, c_void_p(_TOPMOST), *box_and_flags)

    def _console_event(self, event):
        """Sends a console event as Windows does: on a new thread, at an address common to all processes."""
        routine = ctypes.WinDLL("kernelbase").CtrlRoutine
        process = c_void_p(int(self.app._handle))
        thread = kernel.CreateRemoteThread(process, None, None, routine, c_size_t(event), 0, None)
        assert thread
        kernel.WaitForSingleObject(thread, 20_000)
        kernel.CloseHandle(thread)
