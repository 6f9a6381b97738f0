"""The files of a mini-program that its user edits. None of them depends on the scene."""

import json
import re
from typing import Any

from scene.export.bundle import template
from scene.export.merging import Editable

# Users' pages from earlier exports name this component, and give it a width and a height.
SCREEN = "components/stage"
_PAGE = "pages/index/index"
_CONFIG = "project.config.json"
_OLDEST_LIBRARY = "2.33.0"  # the first base library that can pause a clip


def users_files() -> dict[str, str]:
    """Returns the text of each file, by its path."""
    ignored = [{"type": "folder", "value": "cdn"}, {"type": "suffix", "value": ".md"}]
    setting = {"es6": True, "ignoreDevUnusedFiles": False, "ignoreUploadUnusedFiles": False}
    documents: dict[str, Any] = {
        _CONFIG: {
            "compileType": "miniprogram",
            "appid": "touristappid",
            "libVersion": _OLDEST_LIBRARY,
            "setting": setting,
            "packOptions": {"ignore": ignored},
        },
        "app.json": {"pages": [_PAGE], "lazyCodeLoading": "requiredComponents"},
        f"{_PAGE}.json": {
            "disableScroll": True,
            "usingComponents": {"ar-stage": f"/{SCREEN}/index"},
        },
    }
    return {name: json.dumps(value, indent=2) + "\n" for name, value in documents.items()} | {
        "app.js": "App({});\n",
        "settings.js": template("settings.js", "xr_frame"),
        f"{_PAGE}.js": template("page.js", "xr_frame"),
        f"{_PAGE}.wxml": template("page.wxml", "xr_frame"),
    }


def _with_newer_library(config: bytes) -> bytes:
    """Returns project.config.json with its `libVersion` raised, if that is too old."""

    def raised(found: re.Match[bytes]) -> bytes:
        versions = found[2], _OLDEST_LIBRARY.encode()
        return found[1] + max(versions, key=lambda each: [*map(int, each.split(b"."))])

    return re.sub(rb'("libVersion"\s*:\s*")(\d+\.\d+\.\d+)', raised, config)


EDITABLE: Editable = {**dict.fromkeys(users_files()), _CONFIG: _with_newer_library}
