"""Objects as the text of a scene, which another window or a text editor can take, and pasted files."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from PIL import ImageGrab

from scene.model.errors import InputError
from scene.model.item import Item
from scene.model.project import Project
from scene.model.source.document import MAX_BYTES, parse, value_at
from scene.model.source.operations import Change, Insert, Raw, applied
from scene.model.source.paths import explicit_path, locate, written_path
from scene.model.source.references import references
from scene.model.source.writing import block

from . import arranging, changes, counters

_MOST_FILES = 100


def text_of(project: Project, items: Sequence[Item]) -> str:
    """Returns objects as a scene's text, with absolute paths, their counters, and inherited anchors and pins."""
    document, items = project.document, arranging.outermost(items)
    change: Change = [(each.place, each.path.as_posix()) for each in references(document)]
    change += [((*item.location, "anchor"), item.anchor) for item in items]
    for item in (each for each in items if each.screen and not each.spec.screen):
        change += changes.settings(item.location, {"screen": item.screen, "position": None})
    data = applied(document.data, change)
    used = {
        name: value_at(data, ("counters", name))
        for name in project.scene.counters
        if any(item.holds(place) for place in counters.uses(project, name) for item in items)
    }
    objects = [value_at(data, item.location) for item in items]
    return "\n".join(block(({"counters": used} if used else {}) | {"objects": objects})) + "\n"


def pasted_objects(project: Project, text: str, onto: str | None = None) -> tuple[Change, int]:
    """Returns the change that appends the objects in a scene's text, and how many they are.

    They get free names and anchors that this scene has. `onto` names the anchor to put them on.
    """
    try:
        document = parse(project.document.path, text[:MAX_BYTES])
    except InputError:
        return [], 0
    if not isinstance(objects := value_at(document.data, ("objects",)), list):
        return [], 0
    folder = project.document.path.absolute().parent
    paths: Change = [
        (each.place, explicit_path(written_path(each.path, folder)))
        for each in references(document)
    ]
    objects = value_at(applied(document.data, paths), ("objects",))
    entries = [each for top in objects for each in _with_descendants(top)]
    taken, renamed = {item.name for item in project.items}, dict[str, str]()
    for top in objects:
        if onto and isinstance(top, dict):
            top["anchor"] = onto
    for entry in entries:
        if isinstance(name := entry.get("name"), str):
            entry["name"] = renamed[name] = changes.free_name(name, taken)
            taken.add(entry["name"])
        if "anchor" in entry and entry["anchor"] not in list(project.scene.anchors):
            del entry["anchor"]
            entry.update(zip(["anchor"], project.scene.anchors, strict=False))
    for entry in entries:
        triggers = entry.get("triggers")
        for trigger in triggers if isinstance(triggers, list) else ():
            if isinstance(trigger, dict) and (targets := trigger.get("target")):
                names = map(str, targets if isinstance(targets, list) else [targets])
                trigger["target"] = changes.one_or_list([renamed.get(each, each) for each in names])
    end = "objects", len(project.scene.objects)
    brought = value_at(document.data, ("counters",))
    change: Change = [
        (("counters", name), Raw(counter))
        for name, counter in (brought.items() if isinstance(brought, dict) else ())
        if not project.scene.counter_named(name)
    ]
    return [*change, (end, Insert(list(map(Raw, objects))))], len(objects)


def copied_files(text: str) -> list[Path]:
    """Returns the files that a file manager copied, from paths or file addresses, one a line."""
    lines = [line.strip().strip('"') for line in text.splitlines()[:_MOST_FILES] if line.strip()]
    if not lines and sys.platform == "win32":
        listed = ImageGrab.grabclipboard()  # Explorer's copy is not text.
        lines = listed if isinstance(listed, list) else []
    lines = [
        url2pathname(urlsplit(each).path) if each.startswith("file:") else each for each in lines
    ]
    try:
        paths = (each for each in lines if each not in ("copy", "cut"))
        return [locate(each, Path.cwd(), sequences=True) for each in paths]
    except ValueError:
        return []


def _with_descendants(entry: Any) -> list[dict[str, Any]]:
    """Returns an object's entry, followed by those of all its descendants."""
    if not isinstance(entry, dict):
        return []
    children = entry["children"] if isinstance(entry.get("children"), list) else []
    return [entry, *(each for child in children for each in _with_descendants(child))]
