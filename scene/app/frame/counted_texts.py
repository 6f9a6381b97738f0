"""Gives each text that shows counters the picture of their present values."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from scene.app.load.text import text_quad
from scene.model.drawing import Drawing
from scene.model.project import Project
from scene.model.video.alpha_layout import Asset


def with_counters(
    project: Project, counters: Mapping[str, int], showing: Collection[int]
) -> Project:
    """Returns the project with the texts among `showing` at these values, or itself if they already are."""
    items = project.items
    assets: dict[Drawing, Asset | None] = {}  # A text shares its picture with its shadow.
    for number, counting in project.counting.items():
        item, drawing = items[number], counting.at(counters)
        if number in showing and item.quad and drawing is not item.quad.drawing:
            if drawing not in assets:
                assets[drawing] = text_quad(drawing, casts=bool(item.shadow)).asset
            quad = replace(item.quad, asset=assets[drawing], drawing=drawing)
            items = [*items[:number], replace(item, visual=quad), *items[number + 1 :]]
    return replace(project, items=items) if assets else project
