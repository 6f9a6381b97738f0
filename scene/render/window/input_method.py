"""Chinese and Japanese input methods on Windows.

While one is on, Panda3D drops every typed character, and letters start a composition instead of
being hotkeys. So the window's text messages are taken here, and it has an input method only while
words are being typed.
"""

import ctypes
import sys
from collections.abc import Callable
from ctypes import c_int, c_size_t, c_ssize_t, c_uint, c_void_p

assert sys.platform == "win32"

_WM_CHAR, _WM_IME_CHAR, _WM_IME_NOTIFY = 0x102, 0x286, 0x282
_GWLP_WNDPROC, _IACE_DEFAULT, _CFS_POINT = -4, 0x10, 2
_MESSAGE = c_void_p, c_uint, c_size_t, c_ssize_t
_Procedure = ctypes.WINFUNCTYPE(c_ssize_t, *_MESSAGE)

_user, _imm = ctypes.WinDLL("user32"), ctypes.WinDLL("imm32")
_user.SetWindowLongPtrW.argtypes = c_void_p, c_int, c_void_p
_user.CallWindowProcW.argtypes = c_void_p, *_MESSAGE
_user.DefWindowProcW.argtypes = _MESSAGE
_user.CallWindowProcW.restype = _user.DefWindowProcW.restype = c_ssize_t
_user.SetWindowLongPtrW.restype = _imm.ImmGetContext.restype = c_void_p


class InputMethod:
    def __init__(self, handle: int, typed: Callable[[int], object]) -> None:
        """`typed` is given each UTF-16 unit."""
        self._handle = c_void_p(handle)
        self._typed = typed
        self._caret: tuple[int, int] | None = None
        self._procedure = _Procedure(self._receive)
        self._pandas = _user.SetWindowLongPtrW(self._handle, _GWLP_WNDPROC, self._procedure)
        _imm.ImmAssociateContextEx(self._handle, None, 0)

    def compose_at(self, caret: tuple[int, int] | None) -> None:
        """None takes the input method away."""
        before, self._caret = self._caret, caret
        if (before is None) != (caret is None):
            _imm.ImmAssociateContextEx(self._handle, None, _IACE_DEFAULT if caret else 0)
        if caret and caret != before and (context := c_void_p(_imm.ImmGetContext(self._handle))):
            _imm.ImmSetCompositionWindow(context, (c_int * 7)(_CFS_POINT, *caret))
            _imm.ImmReleaseContext(self._handle, context)

    def close(self) -> None:
        _user.SetWindowLongPtrW(self._handle, _GWLP_WNDPROC, self._pandas)

    def _receive(self, handle: int, message: int, first: int, second: int) -> int:
        if message in (_WM_CHAR, _WM_IME_CHAR):
            self._typed(first)
            return 0
        if message == _WM_IME_NOTIFY:  # Panda3D asserts that the window has an input method.
            return int(_user.DefWindowProcW(handle, message, first, second))
        return int(_user.CallWindowProcW(self._pandas, handle, message, first, second))
