"""Shortens the wait for the first frame, most of which is imports."""

import gc
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import TypeVar

_T = TypeVar("_T")


@cache
def import_loader() -> None:
    """Imports the scene loader, and hides what that creates from the garbage collector.

    Modules live to the end, so the collector need never walk them, during the import or a tick.
    """
    gc.disable()
    try:
        import_module("scene.app.load.loader")
        gc.freeze()
    finally:
        gc.enable()


def while_importing(load: Callable[[], _T], *modules: str) -> _T:
    """Runs `load` on another thread while this one imports `modules`, and returns its result.

    Decoders leave Python idle while clips open, which is time enough to import the renderer.
    """
    from concurrent.futures import ThreadPoolExecutor, wait

    pool = ThreadPoolExecutor(1, "load")
    try:
        loaded = pool.submit(load)
        # The imports stay here, because Panda3D takes the thread that imports it for the main one.
        for module in modules:
            import_module(module)
        while not loaded.done():  # On Windows, Ctrl-C cannot break into a wait.
            wait([loaded], timeout=0.1)
        return loaded.result()
    finally:
        pool.shutdown(wait=False)
