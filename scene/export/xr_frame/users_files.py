"""The files of a mini-program that its user edits. None of them depends on the scene."""

import json
import re
from contextlib import suppress
from typing import Any

from scene.export.bundle import template
from scene.export.merging import Editable

from .package import CONFIG, HOSTED, HOSTED_RULE, ignoring, parsed

# Users' pages from earlier exports name this component, and give it a width and a height.
SCREEN = "components/stage"
_PAGE = "pages/index/index"
_OLDEST_LIBRARY = "2.33.0"  # the first base library that can pause a clip


def users_files() -> dict[str, str]:
    """Returns the text of each file, by its path."""
    ignored = [HOSTED_RULE, {"type": "suffix", "value": ".md"}]
    setting = {"es6": True, "ignoreDevUnusedFiles": False, "ignoreUploadUnusedFiles": False}
    documents: dict[str, Any] = {
        CONFIG: {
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


def _without_hosted_files(config: bytes) -> bytes:
    """Returns project.config.json with the newer library, and with a rule that keeps cdn/ out of the upload."""
    data = parsed(config := _with_newer_library(config))
    if not data or ignoring(data)(f"{HOSTED}/a.jpg"):
        return config
    with suppress(AttributeError):  # `checked_package` refuses what cannot be mended.
        rules = data.setdefault("packOptions", {}).setdefault("ignore", [])
        rules.append(HOSTED_RULE)
        if ignoring(data)(f"{HOSTED}/a.jpg"):
            return (json.dumps(data, indent=2) + "\n").encode()
    return config


EDITABLE: Editable = {**dict.fromkeys(users_files()), CONFIG: _with_newer_library}
EDITABLE_WITH_HOST: Editable = {**EDITABLE, CONFIG: _without_hosted_files}
