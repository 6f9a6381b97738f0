"""Writes a WeChat mini-program."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scene.export.bundle import Bundle, template, write_texts
from scene.export.effect_writer import js, xr_frame_module
from scene.export.merging import Editable
from scene.export.solids import write_models
from scene.system.atomic_write import move_over

from .markup import Markup
from .solids import LIMITS, Solids

_PAGE = "pages/index/index"
EDITABLE: Editable = dict.fromkeys(
    (
        "project.config.json",
        "app.js",
        "app.json",
        "settings.js",
        f"{_PAGE}.js",
        f"{_PAGE}.json",
        f"{_PAGE}.wxml",
    )
)
_PACKAGE_LIMIT = 2 * 1024 * 1024
_STAGE = "components/stage"


def write(bundle: Bundle, root: Path, base_url: str | None) -> list[str]:
    """Returns what it could not carry."""
    project, assets = bundle.project, bundle.media.folder
    markers = [
        bundle.media.target(name, artwork, 480, 1920) for name, artwork in bundle.targets.items()
    ]
    models, losses = write_models(bundle, LIMITS)
    solids = [node for node in bundle.nodes.values() if node.item.solid]
    large = {models[n.number].name for n in solids if n.item.solid and n.item.solid.source}
    remote = [
        p
        for p in assets.iterdir()
        if base_url and (p.suffix in (".mp4", ".m4a") or p.name in large)
    ]
    for path in remote:
        (root / "cdn").mkdir(exist_ok=True)
        move_over(path, root / "cdn" / path.name)
    markup = Markup(bundle, markers, models, {p.name: f"{base_url}/{p.name}" for p in remote})
    bundle.address = lambda name: f"{base_url}/{name}" if base_url else f"/assets/{name}"
    ignored = [{"type": "folder", "value": "cdn"}, {"type": "suffix", "value": ".md"}]
    setting = {"es6": True, "ignoreDevUnusedFiles": False, "ignoreUploadUnusedFiles": False}
    documents: dict[str, Any] = {
        "project.config.json": {
            "projectname": project.stem,
            "compileType": "miniprogram",
            "appid": "touristappid",
            "libVersion": "2.32.3",
            "setting": setting,
            "packOptions": {"ignore": ignored},
        },
        "app.json": {"pages": ["pages/index/index"], "lazyCodeLoading": "requiredComponents"},
        "pages/index/index.json": {
            "navigationBarTitleText": project.stem,
            "disableScroll": True,
            "usingComponents": {"ar-stage": f"/{_STAGE}/index"},
        },
        f"{_STAGE}/index.json": {"component": True, "renderer": "xr-frame", "usingComponents": {}},
    }
    shading = Solids()
    looks = "".join(f"  {n.number}: {js(shading.data(n, models[n.number]))},\n" for n in solids)
    effects = bundle.effects | shading.effects
    requires = "".join(f"require({js(f'./{name}.js')});\n" for name in effects)
    texts = {name: json.dumps(value, indent=2) + "\n" for name, value in documents.items()} | {
        "app.js": "App({});\n",
        "settings.js": template("settings.js", "xr_frame"),
        "pages/index/index.js": template("page.js", "xr_frame"),
        "pages/index/index.wxml": template("page.wxml", "xr_frame"),
        f"{_STAGE}/index.js": template("stage.js", "xr_frame"),
        f"{_STAGE}/index.wxml": markup.scene(),
        f"{_STAGE}/director.js": template("director.js") + "\nmodule.exports = { Director };\n",
        f"{_STAGE}/picking.js": template("picking.js") + "\nmodule.exports = { pick };\n",
        f"{_STAGE}/scene-data.js": f"module.exports = {bundle.data()};\n",
        f"{_STAGE}/solids.js": template("solids.js", "xr_frame"),
        f"{_STAGE}/solid-data.js": f"module.exports = {{\n{looks}}};\n",
        f"{_STAGE}/effects/index.js": requires + "\nmodule.exports = {};\n",
        **{f"{_STAGE}/effects/{name}.js": xr_frame_module(each) for name, each in effects.items()},
    }
    write_texts(root, texts)
    size = sum(path.stat().st_size for path in assets.iterdir())
    return [*losses, *_limits(bundle, size, base_url)]


def _limits(bundle: Bundle, size: int, base_url: str | None) -> Iterator[str]:
    for item in (node.item for node in bundle.nodes.values()):
        if item.spec.billboard:
            yield f"{item.name}: it does not turn to face the camera"
        if any(each.url and not each.url.startswith("tel:") for each in item.spec.triggers):
            yield f"{item.name}: a mini-program may not open its address, so a tap copies it"
        if item.solid and item.solid.model.has_clear_vertices:
            yield f"{item.name}: the alpha of its vertex colours is left out"
    if bundle.project.scene.background.transparent and not bundle.targets:
        yield "the transparent background is replaced by a plain colour"
    if any(key.fov for key in bundle.project.scene.camera.keyframes):
        yield "the camera's field of view stays at its first value"
    if bundle.targets and bundle.roots[None] and bundle.project.scene.camera.keyframes:
        yield "objects without an anchor do not follow the camera's keyframes"
    for name in bundle.targets:
        if not bundle.project.scene.anchors[name].pause_when_lost and bundle.players:
            yield f"{name}: its clips pause while it is lost, since XR-Frame cannot mute them"
    if size > _PACKAGE_LIMIT:
        remedy = "shrink the pictures" if base_url else "put the clips on a CDN with --base-url"
        yield f"{size / 1e6:.1f} MB of assets will not upload, as a package may take 2 MB: {remedy}"
