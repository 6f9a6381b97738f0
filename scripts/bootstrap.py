"""Sets up a checkout, using only the standard library, and then runs the demo or the tests.

python3 scripts/bootstrap.py demo [ARGUMENTS FOR main.py]
python3 scripts/bootstrap.py test [ARGUMENTS FOR pytest]
python3 scripts/bootstrap.py packages [MORE DEBIAN PACKAGES]
"""

# Even Python 2 can parse this file, and so gets as far as being told what to install.
import platform
import struct
import sys
import sysconfig

SUPPORTED = (3, 11), (3, 14)
WANTED = "Python 3.11, 3.12, 3.13 or 3.14"
# The kernel's version, since some Pythons are told that every recent macOS is 10.16.
MACOS_14 = 23


def refusal():  # type: () -> str | None
    """Why the locked packages have no wheels here, and what to install."""
    system, build = platform.system(), sysconfig.get_platform()
    if system == "Darwin" and int(platform.release().split(".")[0]) < MACOS_14:
        return "alphastage needs macOS 14 or later, so install that first."
    if system == "Windows" and "arm" in build:
        return (
            "Panda3D is not built for Windows on Arm, so install the x64 build of "
            + WANTED
            + ", which Windows 11 can emulate, and run this with it."
        )
    if not SUPPORTED[0] <= tuple(sys.version_info[:2]) <= SUPPORTED[1]:
        found = "Python " + ".".join(map(str, sys.version_info[:2]))
    elif struct.calcsize("P") < 8:
        found = "a 32-bit Python"
    elif sysconfig.get_config_var("Py_GIL_DISABLED"):
        found = "a free-threaded Python"
    elif platform.python_implementation() != "CPython":
        found = platform.python_implementation()
    else:
        return None
    cure = "install the standard 64-bit " + WANTED + " and run this with it."
    return "alphastage does not run on " + found + ", so " + cure


if __name__ == "__main__":
    if refusal():
        sys.exit(refusal())
    from install import main

    sys.exit(main(sys.argv[1:], __doc__))
