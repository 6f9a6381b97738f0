"""Counts a mini-program's package as WeChat's tools do, and refuses one that they would not upload.

The suffixes, the rules of `packOptions` and the count are those of miniprogram-ci 2.1.42.
"""

import json
import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from scene.export.report import TooLargeError, largest
from scene.model.byte_sizes import written_size
from scene.model.errors import FileError

LIMIT = 2 * 1024 * 1024
# A package is fitted to this, which leaves room for what DevTools adds as it compiles the scripts.
SAFE_SIZE = 2_000_000
HOSTED = "cdn"
CONFIG = "project.config.json"
HOSTED_RULE = {"type": "folder", "value": HOSTED}
UPLOADED_SUFFIXES = (
    *(".js", ".json", ".wxml", ".wxs", ".wxss", ".wasm", ".br", ".skel", ".cer", ".cert", ".crt"),
    *(".png", ".jpg", ".jpeg", ".gif", ".svg", ".ico", ".cur"),
    *(".mp4", ".m4a", ".mp3", ".aac", ".wav", ".ogg", ".silk"),
)
_NEVER_UPLOADED = re.compile(
    r"(^|/)(node_modules|\.git|\.svn)/|^project(\.private)?\.config\.json$"
)
_GLOB = {"**/": "(.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]", "{": "(", ",": "|", "}": ")"}
HOST_THEM = "host the media with --base-url https://..., or with `base_url` under `export`"


def _package_sizes(files: Mapping[str, Path]) -> dict[str, int]:
    """Returns the bytes that each file of a project adds to its main package, its name included."""
    is_ignored = ignoring(_read(files.get(CONFIG)))
    app = _read(files.get("app.json"))
    others = _entries(app.get("subpackages") or app.get("subPackages"), "root")
    elsewhere = tuple(f"{each['root'].strip('/')}/" for each in others)
    return {
        name: path.stat().st_size + len(f"/{name}".encode(errors="replace"))
        for name, path in files.items()
        if name.endswith(UPLOADED_SUFFIXES)
        and not (_NEVER_UPLOADED.search(name) or name.startswith(elsewhere) or is_ignored(name))
    }


def checked_package(
    folder: Path, files: Mapping[str, Path], ours: Collection[str]
) -> dict[str, int]:
    """Returns the sizes in the package. Refuses a project that would not upload, or not run once uploaded.

    `files` is all that `folder` is about to hold, and `ours` names the export's own among them.
    """
    sizes = _package_sizes(files)
    hosted = {name for name in ours if name.startswith(f"{HOSTED}/")}
    if hosted & sizes.keys():
        rule = json.dumps(HOSTED_RULE)
        reason = f"it would upload {HOSTED}/ with the package; put {rule} in packOptions.ignore"
        raise FileError(folder / CONFIG, f"{reason}, and nothing of it in packOptions.include")
    for name in sorted({*ours} - hosted - sizes.keys()):
        if name.startswith(("assets/", "components/")):
            reason = f"an upload would leave out {name}, which the scene needs"
            raise FileError(folder / CONFIG, f"{reason}; take its rule out of packOptions.ignore")
    if (total := sum(sizes.values())) <= LIMIT:
        return sizes
    theirs = {name: size for name, size in sizes.items() if name not in ours}
    cures = [] if hosted else [HOST_THEM]
    room = (SAFE_SIZE - sum(theirs.values())) // 10_000 * 10
    code = sum(sizes[name] for name in sizes.keys() - theirs.keys() if "assets/" not in name)
    if not hosted and 1000 * room > code:
        cures.append(f"lower the quality with --max-size {room / 1000:g}MB")
    if theirs:
        cures.append(
            f"move {written_size(sum(theirs.values()))} of your own files out of this folder, or "
            f"list them under packOptions.ignore in {CONFIG}"
        )
    raise _too_large(f"{total // 1024:,} KB", sizes, cures or ["split the scene into several"])


def check_media(sizes: Mapping[str, int]) -> None:
    """Refuses media that are too large for a package already, while more are still to be encoded."""
    if sum(sizes.values()) > LIMIT:
        lower = "lower the quality with --max-size 2MB, or with `fit_package: true` under `export`"
        raise _too_large("more", sizes, [HOST_THEM, lower])


def ignoring(config: dict[str, Any]) -> Callable[[str], bool]:
    """Returns a test of whether a project's configuration leaves a file out of the upload."""
    options = given if isinstance(given := config.get("packOptions"), dict) else {}
    ignored, included = (_entries(options.get(key), "value") for key in ("ignore", "include"))
    return lambda name: _matches(ignored, name.lower()) and not _matches(included, name.lower())


def parsed(data: bytes) -> dict[str, Any]:
    """Returns the mapping in one of the user's JSON files, or an empty one if it holds none."""
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(data), dict):
            return value
    return {}


def _too_large(size: str, sizes: Mapping[str, int], cures: list[str]) -> TooLargeError:
    return TooLargeError(
        f"WeChat uploads a package of up to 2 MB ({LIMIT // 1024:,} KB), and this one takes {size}. "
        f"Nothing was written.\nLargest: {largest(sizes)}.\nTo make it fit, {'; or '.join(cures)}."
    )


def _read(path: Path | None) -> dict[str, Any]:
    return parsed(path.read_bytes()) if path else {}


def _entries(value: object, key: str) -> list[dict[str, Any]]:
    """Returns the mappings in a list that have a text under `key`."""
    listed = value if isinstance(value, list) else []
    return [each for each in listed if isinstance(each, dict) and isinstance(each.get(key), str)]


def _matches(rules: list[dict[str, Any]], name: str) -> bool:
    for rule in rules:
        value = rule["value"].lower()
        path = re.escape(value.strip("/"))
        glob = re.sub(r"\*\*/?|.", lambda at: _GLOB.get(at[0], re.escape(at[0])), value.lstrip("/"))
        patterns = {
            "file": f"^{path}$",
            "folder": f"^{path}/",
            "prefix": f"(^|/){re.escape(value)}[^/]*$",
            "suffix": f"{re.escape(value)}$",
            "glob": f"^{glob}$",
            "regexp": value,
        }
        with suppress(re.error, LookupError, TypeError):  # WeChat's tools skip such a rule too.
            if any(re.search(patterns[rule["type"]], each) for each in (name, f"/{name}")):
                return True
    return False
