"""Ways to look at a scene's clips that do not change the scene."""

from dataclasses import dataclass, replace

from scene.media.assets import opaque_asset
from scene.model.project import Project
from scene.model.schema import Background

BACKGROUNDS = (None, "#101010", "#f0f0f0", "checker")


@dataclass
class Inspection:
    raw: bool = False
    background: str | None = None

    def next_background(self, project: Project) -> None:
        choices = BACKGROUNDS[:-1] if project.scene.background.checker else BACKGROUNDS
        place = choices.index(self.background) if self.background in choices else 0
        self.background = choices[(place + 1) % len(choices)]

    def apply(self, project: Project) -> Project:
        if self.raw:
            items = [
                replace(item, asset=opaque_asset(item.asset.clip), fills={})
                if item.asset and item.spec.video
                else item
                for item in project.items
            ]
            project = replace(project, items=items)
        if self.background:
            project = project.with_output(size=project.size)
            changes = {"background": Background.model_validate(self.background)}
            project = replace(
                project, scene=project.scene.model_copy(update=changes), backdrop=None
            )
        return project
