"""Asks the system whether it forbids the camera. FFmpeg's errors do not say."""

import ctypes
import os
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from scene.system.terminal.advice import advice

_DEVICES = Path("/dev")
_CONSENT = r"Software\Microsoft\Windows\CurrentVersion\CapabilityAccessManager\ConsentStore\webcam"
_AVFOUNDATION = "/System/Library/Frameworks/AVFoundation.framework/AVFoundation"
_RESTRICTED, _DENIED = 1, 2  # AVAuthorizationStatus


class CameraDeniedError(OSError):
    """The system forbids the camera. The message says how to allow it."""

    def __init__(self, platform: str) -> None:
        super().__init__(advice("camera", platform))


def is_denied(platform: str = sys.platform) -> bool:
    """Tells whether cameras are forbidden, without opening one or prompting the user."""
    return {"win32": _windows_denies, "darwin": _macos_denies}.get(platform, _linux_denies)()


def _linux_denies() -> bool:
    """Checks the device files, since FFmpeg leaves one that it may not open out of its list."""
    return any(not os.access(path, os.R_OK | os.W_OK) for path in _DEVICES.glob("video*"))


def _windows_denies() -> bool:
    """Checks the privacy switches for the PC, for the user, and for the user's desktop programs."""
    registry = import_module("winreg")
    for root in (registry.HKEY_LOCAL_MACHINE, registry.HKEY_CURRENT_USER):
        for name in (_CONSENT, rf"{_CONSENT}\NonPackaged"):
            with suppress(OSError), registry.OpenKey(root, name) as key:
                if registry.QueryValueEx(key, "Value")[0] == "Deny":
                    return True
    return False


def _macos_denies() -> bool:
    """Calls [AVCaptureDevice authorizationStatusForMediaType:AVMediaTypeVideo]."""
    pointer = ctypes.c_void_p
    try:
        video = pointer.in_dll(ctypes.CDLL(_AVFOUNDATION), "AVMediaTypeVideo")
        runtime = ctypes.CDLL("/usr/lib/libobjc.A.dylib")
    except (OSError, ValueError):
        return False
    runtime.objc_getClass.restype = runtime.sel_registerName.restype = pointer
    send = runtime.objc_msgSend
    send.argtypes, send.restype = [pointer] * 3, ctypes.c_long
    selector = runtime.sel_registerName(b"authorizationStatusForMediaType:")
    status = send(runtime.objc_getClass(b"AVCaptureDevice"), selector, video)
    return status in (_RESTRICTED, _DENIED)
