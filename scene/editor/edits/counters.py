"""Adding, renaming and removing counters."""

import re

from scene.model.item import Item
from scene.model.project import Project
from scene.model.schema import TextObject
from scene.model.schema.counters import Counter
from scene.model.source.document import Location
from scene.model.source.operations import Change, Rename

from . import changes


def added(project: Project) -> tuple[Change, str]:
    """Returns the change that adds a counter, and the counter's name."""
    name = changes.free_name("score", [each.lower() for each in project.scene.counters])
    return [(("counters", name), 0)], name


def first(project: Project) -> tuple[Change, str]:
    """Returns the name of the first counter, after the change that adds one if there is none."""
    names = list(project.scene.counters)
    return ([], names[0]) if names else added(project)


def written(counter: Counter) -> object:
    """Returns a counter as briefly as it can be written."""
    return counter.model_dump(exclude_defaults=True) if counter.remember else counter.start


def renamed(project: Project, old: str, new: str) -> Change:
    """Returns the change that renames a counter, in its triggers and texts too."""
    texts = {
        item: _placeholder(old).sub(lambda _: f"{{{new}}}", words)
        for item, words in _texts(project, old).items()
    }
    places: Change = [(place, new) for place in _places(project, old)]
    return [*places, *changes.reword(texts, project), (("counters", old), Rename(new))]


def removed(project: Project, name: str) -> Change:
    return [(("counters", name) if len(project.scene.counters) > 1 else ("counters",), None)]


def uses(project: Project, name: str) -> list[Location]:
    """Returns each place that shows, changes or tests a counter."""
    return [*_places(project, name), *(item.source_location for item in _texts(project, name))]


def _placeholder(name: str) -> re.Pattern[str]:
    return re.compile(re.escape(f"{{{name}}}"), re.IGNORECASE)


def _texts(project: Project, name: str) -> dict[Item, str]:
    """Returns the words of each text that shows a counter."""
    return {
        item: item.spec.text
        for item in project.items
        if isinstance(item.spec, TextObject)
        and not item.helper
        and _placeholder(name).search(item.spec.text)
    }


def _places(project: Project, name: str) -> list[Location]:
    """Returns each place where a trigger names a counter."""
    return [
        (*item.location, "triggers", number, *keys)
        for item in project.items
        for number, trigger in enumerate(() if item.helper else item.spec.triggers)
        for keys, named in (
            (("counter",), trigger.counter),
            (("if", "counter"), trigger.guard and trigger.guard.counter),
        )
        if named and named.lower() == name.lower()
    ]
