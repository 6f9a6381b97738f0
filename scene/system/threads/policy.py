"""The settings that change threading for the whole process.

Only the command line applies them. A program that imports the package keeps its own.
"""

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

# A decoder or a tracker needs the GIL several times a frame. With Python's default, it would wait
# 5 ms each time behind a thread that runs Python for long. A shorter interval than this one costs
# the window ticks.
_SWITCH_SECONDS = 1e-3


def apply_thread_policy() -> None:
    """Gives the cores to our own threads. Call it before NumPy and OpenCV are imported.

    Each clip and tracker has a thread already, and the libraries' pools would only spin beside them.
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.setswitchinterval(_SWITCH_SECONDS)  # noqa: TID251
    sys.meta_path.insert(0, _OpenCVFinder)


class _OpenCVFinder:
    """Limits OpenCV when it is first imported, which is slow and which many commands never do.

    OPENCV_FOR_THREADS_NUM would be simpler, but the pools on Windows and macOS do not read it.
    """

    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == "cv2" else None
        if not spec or not isinstance(spec.loader, SourceFileLoader):
            return None
        spec.loader = _OpenCVLoader(name, spec.loader.path)
        return spec


class _OpenCVLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        module.setNumThreads(1)
