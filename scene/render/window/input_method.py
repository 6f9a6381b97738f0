"""Chinese and Japanese input methods on Windows.

While one is on, letters start a composition instead of being hotkeys. So the window has an input
method only while words are being typed.
"""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import c_int, c_void_p

assert sys.platform == "win32"

_IACE_DEFAULT, _CFS_POINT, _NI_COMPOSITIONSTR, _CPS_CANCEL = 0x10, 2, 0x15, 4

_imm = ctypes.WinDLL("imm32")
_imm.ImmGetContext.restype = c_void_p


class InputMethod:
    """A window's input method, which is off until `compose_at` is given a caret."""

    def __init__(self, handle: int) -> None:
        self._handle = c_void_p(handle)
        self._caret: tuple[int, int] | None = None
        _imm.ImmAssociateContextEx(self._handle, None, 0)

    def compose_at(self, caret: tuple[int, int] | None) -> None:
        """Turns the input method on at a pixel, or off if `caret` is None."""
        before, self._caret = self._caret, caret
        if caret == before:
            return
        if caret is None:
            with self._context() as context:  # Half a word would turn up in the next field.
                _imm.ImmNotifyIME(context, _NI_COMPOSITIONSTR, _CPS_CANCEL, 0)
            _imm.ImmAssociateContextEx(self._handle, None, 0)
            return
        if before is None:
            _imm.ImmAssociateContextEx(self._handle, None, _IACE_DEFAULT)
        with self._context() as context:
            _imm.ImmSetCompositionWindow(context, (c_int * 7)(_CFS_POINT, *caret))

    @contextmanager
    def _context(self) -> Iterator[c_void_p]:
        """Yields the input context. It is null on a system with no input methods, which calls accept."""
        context = c_void_p(_imm.ImmGetContext(self._handle))
        yield context
        _imm.ImmReleaseContext(self._handle, context)
