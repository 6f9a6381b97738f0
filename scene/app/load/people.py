"""Says which parts of a scene need the people models, and makes the mattes of `alpha: person`.

Loading only takes a matte that has been made. Making one is slow, so it is a step of its own.
"""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from scene.media.decode.clips import read_pictures, with_matte
from scene.media.recipes import asset_recipe
from scene.model.errors import FileError, InputError, Mistake
from scene.model.item import Item
from scene.model.project import Project
from scene.model.refining import with_tools
from scene.model.schema.anchors import body_numbers
from scene.model.source.document import Location
from scene.model.targets import Artwork
from scene.model.video.alpha_layout import Asset
from scene.model.video.clip import Clip, Picture
from scene.system.cache import model_files, results, store
from scene.system.cache.digests import code_digest
from scene.system.terminal.progress import Progress

_cut_outs = WeakKeyDictionary[Asset, Asset]()


def lacking_models(project: Project) -> list[Mistake]:
    """Returns a mistake at the first line that needs the people models, if they are missing."""
    anchors, is_filmed = project.scene.anchors, project.scene.background.is_a_place
    users: list[tuple[Location, str]] = [
        ((*item.location, "alpha"), "alpha: person") for item in uncut(project)
    ]
    if is_filmed:
        for name in body_numbers(anchors):
            users.append((("anchors", name), f"a {anchors[name].key} anchor"))
        users += [
            ((*item.location, "behind"), "behind: people")
            for item in project.items
            if item.is_behind
            and item.visual
            and not isinstance(project.targets_by_anchor.get(item.anchor or ""), Artwork)
        ]
    if not users or model_files.are_there():
        return []
    location, user = users[0]
    message = f"{user} needs the models for people; {model_files.REMEDY}"
    return [project.document.mistake(location, message)]


def uncut(project: Project) -> list[Item]:
    """Returns the items with `alpha: person` whose mattes have not been made yet."""
    return [item for item in project.items if item.asset and item.asset.awaits_its_matte]


def with_cut_outs(project: Project, progress: Progress) -> Project:
    """Returns the project with a matte for every `alpha: person`, making those that are missing."""
    if not (waiting := uncut(project)):
        return project
    if not model_files.are_there():
        raise InputError(*lacking_models(project))
    made = {}
    for item in waiting:
        assert item.quad and item.asset
        try:
            visual = replace(item.quad, asset=cut_out(item.asset, progress))
            made[item] = replace(item, visual=visual)
        except FileError as error:
            raise InputError(project.document.file_mistake(item.source_location, error)) from error
    return replace(project, items=[made.get(item, item) for item in project.items])


def known_cut_out(asset: Asset) -> Asset:
    """Returns the asset with its matte if that is in the cache, and otherwise unchanged."""
    if (
        asset.awaits_its_matte
        and asset not in _cut_outs
        and (data := store.recall(results.key_of("matte", _recipe(asset))))
    ):
        _cut_outs[asset] = _matted(asset, data)
    return _cut_outs.get(asset, asset)


def cut_out(asset: Asset, progress: Progress) -> Asset:
    """Returns the asset with a matte of its people, which is made if the cache lacks it."""
    tools, asset = asset.tools, with_tools(asset, None)
    if asset not in _cut_outs:
        data = results.cached("matte", _recipe(asset), lambda: _mattes(asset, progress))
        _cut_outs[asset] = _matted(asset, data)
    return with_tools(_cut_outs[asset], tools)


def _recipe(asset: Asset) -> object:
    return asset_recipe(asset), code_digest()


def _mattes(asset: Asset, progress: Progress) -> bytes:
    """Cuts the people out of every frame, and returns the mattes as joined PNG files."""
    from scene.media.alpha.unpack import colour_picture, oriented  # OpenCV takes a while to import.
    from scene.tracking.people.cover import cutout, masks
    from scene.tracking.people.network import fit_within

    clip, turn = asset.clip, asset.clip.orientation
    size = fit_within(clip.displayed(clip.width / clip.sample_aspect, clip.height), cutout.SIDE)

    def pictures() -> Iterator[np.ndarray]:
        with closing(read_pictures(clip)) as decoded:
            done = 0
            for index, picture in progress(decoded, len(clip.times), "cutting out"):
                yield from [colour_picture(asset, picture, size)] * (index + 1 - done)
                done = index + 1

    mattes, has_someone = [], False
    for matte in cutout.cut_out(pictures(), size):
        mattes.append(masks.to_png(oriented(matte, turn.undone())))
        has_someone = has_someone or bool(matte.any())
    if not has_someone:
        reason = "nobody was found in it to cut out; a face or a whole body must show"
        raise FileError(clip.path, reason)
    return results.joined({str(frame): data for frame, data in enumerate(mattes)})


class _Mattes:
    """The mattes of a clip, which stay compressed, at some 10 kB a frame, until one is asked for."""

    def __init__(self, data: bytes, recipe: object) -> None:
        self._frames, self.recipe = list(results.split(data).values()), recipe

    def __call__(self, frame: int) -> Picture:
        from scene.tracking.people.cover.masks import from_png

        return Picture((from_png(self._frames[min(frame, len(self._frames) - 1)]),))


def _matted(asset: Asset, data: bytes) -> Asset:
    clip, mattes = asset.clip, _Mattes(data, _recipe(asset))
    height, width = mattes(0).planes[0].shape
    source = clip.sources()[0]
    matte = Clip(source, "generated", "png", "gray", width, height, clip.times, generate=mattes)
    return replace(asset, clip=with_matte(clip, matte), layout=replace(asset.layout, native=True))
