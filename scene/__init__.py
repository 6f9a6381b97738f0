"""alphastage: transparent video on quads in 3D. api.py has the Python API."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api import InputError, Renderer, collect, export_to, load

__all__ = ["InputError", "Renderer", "collect", "export_to", "load"]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `--help` and `check` do not pay for Panda3D.
    if name not in __all__:
        raise AttributeError(name)
    from importlib import import_module

    return getattr(import_module(".api", __name__), name)
