"""Points a script's imports at the places that their files are copied to."""

import json
import posixpath
from collections.abc import Callable, Iterator
from pathlib import Path, PureWindowsPath

from tree_sitter import Node

from scene.model.effect import Source
from scene.model.errors import InputError
from scene.model.source.document import read_text
from scene.model.source.spans import BOM

from .javascript import IMPORT_ENDINGS, Script, imported_file
from .syntax import arguments, callee, descendants


def with_imports_moved(
    path: Path, relative: Callable[[Path, Path], str]
) -> tuple[bytes | None, list[Path]]:
    """Returns a script's new bytes, or None if they are the same, and the files that it imports.

    `relative` gives the path from one file to another once both have been copied.
    """
    try:
        script, (text, encoding) = Script(path), read_text(path)
    except InputError:
        return None, []  # The file is too large or is not text, so no effect reads from it.
    rows = [row.encode() for row in text.removeprefix(BOM).split("\n")]
    imported, edits = [], []
    for node, written in _specifiers(script):
        if file := imported_file(written, path.parent):
            imported.append(file)
            new = relative(path, file)
            if new in (written.removeprefix("./") + ending for ending in IMPORT_ENDINGS):
                continue
        elif written.startswith("./") and ".." not in written.split("/"):
            continue
        else:  # The file is missing and not needed, but its path would reveal the author's folders.
            new = posixpath.basename(written.replace("\\", "/"))
        edits.append((node, new if new.startswith("../") else f"./{new}"))
    for node, new in reversed(edits):
        (first, start), (last, end) = node.start_point, node.end_point
        literal = json.dumps(new, ensure_ascii=False).encode()
        rows[first : last + 1] = [rows[first][:start] + literal + rows[last][end:]]
    text = BOM * text.startswith(BOM) + b"\n".join(rows).decode()
    return text.encode(encoding) if edits else None, imported


def _specifiers(script: Script) -> Iterator[tuple[Node, str]]:
    """Yields the node and the text of each import that names a file rather than a package."""
    for node in descendants(script.root):
        source = node.child_by_field_name("source")
        if callee(node) in ("require", "import"):
            source = next(iter(arguments(node)), None)
        value = script.value(source)
        if source and isinstance(value, Source):
            text = value.text
            if text.startswith((".", "/", "~/")) or PureWindowsPath(text).is_absolute():
                yield source, text
