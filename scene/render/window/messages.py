"""Takes from a window's messages, on Windows, what Panda3D would lose.

Panda3D drops every typed character while an input method is on, turns those outside the code page into
question marks, and does not say where a click was or what was dropped.
"""

import ctypes
import sys
import threading
from collections.abc import Callable
from ctypes import c_int, c_short, c_size_t, c_ssize_t, c_uint, c_void_p, wintypes

assert sys.platform == "win32"

_GWLP_WNDPROC, _WH_GETMESSAGE, _PM_REMOVE, _WM_NULL = -4, 3, 1, 0
_TEXT = 0x102, 0x286  # WM_CHAR and WM_IME_CHAR
# These are a composition's start, end and progress, and WM_IME_NOTIFY.
_INPUT_METHOD = 0x10D, 0x10E, 0x10F, 0x282
# These are the press and release of the left, right and middle buttons.
_CLICKS = 0x201, 0x202, 0x204, 0x205, 0x207, 0x208
_WM_DROPFILES, _ALL = 0x233, 0xFFFFFFFF
_MESSAGE = c_void_p, c_uint, c_size_t, c_ssize_t
_Procedure = ctypes.WINFUNCTYPE(c_ssize_t, *_MESSAGE)
_Hook = ctypes.WINFUNCTYPE(c_ssize_t, c_int, c_size_t, c_void_p)

_user = ctypes.WinDLL("user32")
_user.SetWindowLongPtrW.argtypes = c_void_p, c_int, c_void_p
_user.SetWindowLongPtrW.restype = _user.SetWindowsHookExW.restype = c_void_p
_user.CallNextHookEx.argtypes = c_void_p, c_int, c_size_t, c_void_p
_user.CallWindowProcW.argtypes = c_void_p, *_MESSAGE
_user.DefWindowProcW.argtypes = _MESSAGE
_user.CallWindowProcW.restype = _user.DefWindowProcW.restype = c_ssize_t
_shell = ctypes.WinDLL("shell32")
_shell.DragQueryFileW.argtypes = c_void_p, c_uint, c_void_p, c_uint


class Messages:
    """The hooks into a window's messages, which report typing, clicks and dropped files."""

    def __init__(
        self, handle: int, typed: Callable[[int], object], clicked: Callable[[int, int], object]
    ) -> None:
        """Installs the hooks. `typed` is given each UTF-16 unit, and `clicked` each click's pixel."""
        self._handle = c_void_p(handle)
        self._typed, self._clicked = typed, clicked
        self.dropped: list[str] = []
        _shell.DragAcceptFiles(self._handle, True)
        self._procedure = _Procedure(self._receive)
        self._panda_procedure = _user.SetWindowLongPtrW(
            self._handle, _GWLP_WNDPROC, self._procedure
        )
        self._hook, thread = _Hook(self._leaving_queue), threading.get_native_id()
        self._hooked = c_void_p(_user.SetWindowsHookExW(_WH_GETMESSAGE, self._hook, None, thread))

    def scale(self) -> float:
        """Returns the scale of the window's monitor, or 0 once the window has gone."""
        return int(_user.GetDpiForWindow(self._handle)) / 96

    def close(self) -> None:
        _user.UnhookWindowsHookEx(self._hooked)
        _user.SetWindowLongPtrW(self._handle, _GWLP_WNDPROC, self._panda_procedure)

    def _leaving_queue(self, code: int, flags: int, address: int) -> int:
        """Takes characters as they leave the queue, still in Unicode. Panda3D fetches them as ANSI."""
        if code >= 0 and flags & _PM_REMOVE:
            queued = wintypes.MSG.from_address(address)
            if queued.message in _TEXT and queued.hWnd == self._handle.value:
                self._typed(queued.wParam)
                queued.message = _WM_NULL
        return int(_user.CallNextHookEx(None, code, flags, address))

    def _receive(self, handle: int, message: int, first: int, second: int) -> int:
        """Handles a message as the window's procedure, and passes the rest on to Panda3D's."""
        if message in _TEXT:
            self._typed(first)
            return 0
        if message == _WM_DROPFILES:
            path = ctypes.create_unicode_buffer(32_768)
            for number in range(_shell.DragQueryFileW(first, _ALL, None, 0)):
                _shell.DragQueryFileW(first, number, path, len(path))
                self.dropped.append(path.value)
            _shell.DragFinish(c_void_p(first))
            return 0
        if message in _INPUT_METHOD:
            # Panda3D would ignore Enter and the arrows until a composition's end, which may not come.
            return int(_user.DefWindowProcW(handle, message, first, second))
        if message in _CLICKS:
            self._clicked(c_short(second).value, c_short(second >> 16).value)
        return int(_user.CallWindowProcW(self._panda_procedure, handle, message, first, second))
