"""Writes a WeChat mini-program."""

import json
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any

from scene.export.bundle import Bundle, Node, numbers, template, write_texts
from scene.export.effect_writer import js, xr_frame_module
from scene.model.effect import TRANSPARENT_QUEUE

_PACKAGE_LIMIT = 2 * 1024 * 1024
_STAGE = "components/stage"


def write(bundle: Bundle, root: Path, base_url: str | None) -> list[str]:
    """Returns what it could not carry."""
    project, assets = bundle.project, bundle.media.folder
    markers = [
        bundle.media.target(name, artwork, 480, 1920) for name, artwork in bundle.targets.items()
    ]
    remote = [path for path in assets.iterdir() if base_url and path.suffix in (".mp4", ".glb")]
    for path in remote:
        (root / "cdn").mkdir(exist_ok=True)
        path.rename(root / "cdn" / path.name)
    markup = _Markup(bundle, markers, {path.name: f"{base_url}/{path.name}" for path in remote})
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
    requires = "".join(f"require({js(f'./{name}.js')});\n" for name in bundle.effects)
    texts = {name: json.dumps(value, indent=2) + "\n" for name, value in documents.items()} | {
        "app.js": "App({});\n",
        "settings.js": template("settings.js", "xr_frame"),
        "pages/index/index.js": template("page.js", "xr_frame"),
        "pages/index/index.wxml": template("page.wxml", "xr_frame"),
        f"{_STAGE}/index.js": template("stage.js", "xr_frame"),
        f"{_STAGE}/index.wxml": markup.scene(),
        f"{_STAGE}/director.js": template("director.js") + "\nmodule.exports = { Director };\n",
        f"{_STAGE}/scene-data.js": f"module.exports = {bundle.data()};\n",
        f"{_STAGE}/effects/index.js": requires + "\nmodule.exports = {};\n",
        **{
            f"{_STAGE}/effects/{name}.js": xr_frame_module(each)
            for name, each in bundle.effects.items()
        },
    }
    write_texts(root, texts)
    return list(_limits(bundle, sum(path.stat().st_size for path in assets.iterdir()), base_url))


def _limits(bundle: Bundle, size: int, base_url: str | None) -> Iterator[str]:
    for item in (node.item for node in bundle.nodes.values()):
        if item.spec.billboard:
            yield f"{item.name}: it does not turn to face the camera"
        if item.solid and (
            item.spec.opacity < 1 or any(key.opacity is not None for key in item.spec.keyframes)
        ):
            yield f"{item.name}: a model or box is shown or hidden, but does not fade"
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


def _element(tag: str, attributes: dict[str, Any], children: list[str] | None = None) -> list[str]:
    """Lines. A value of None is left out, and True is a bare attribute."""
    pairs = [
        key if value is True else f'{key}="{escape(str(value))}"'
        for key, value in attributes.items()
        if value
    ]
    opening = f"<{' '.join([tag, *pairs])}"
    return (
        [f"{opening}>", *(f"  {line}" for line in children), f"</{tag}>"]
        if children
        else [f"{opening} />"]
    )


class _Markup:
    """No name from the scene goes in here, since WXML would evaluate {{ }} in one."""

    def __init__(self, bundle: Bundle, markers: list[str], urls: dict[str, str]) -> None:
        self._bundle = bundle
        self._markers = markers
        self._urls = urls

    def scene(self) -> str:
        bundle, camera = self._bundle, self._bundle.viewpoint
        trackers = [
            line
            for number, name in enumerate(bundle.targets)
            for line in self._tracker(number, name)
        ]
        free = self._nodes(bundle.roots[None])
        lights = _element("xr-light", {"type": "ambient", "intensity": 1})
        lights += _element(
            "xr-light", {"type": "directional", "rotation": "46 211 0", "intensity": 2}
        )
        if bundle.targets:
            # XR-Frame's camera looks along +Z, and the scene's along -Z.
            placed = _element(
                "xr-node", {"position": numbers(-each for each in camera.position)}, free
            )
            pitch, yaw = camera.pitch_and_yaw()
            for turn in ((0, -yaw, 0), (-pitch, 0, 0), (0, 180, 0)):
                placed = _element("xr-node", {"rotation": numbers(turn)}, placed)
            fixed = _element("xr-node", {"wx:if": "{{loaded}}"}, placed) if free else None
            eye = _element(
                "xr-camera",
                {"id": "camera", "background": "ar", "is-ar-camera": True, "near": 0.01},
                fixed,
            )
        else:
            view = {
                "position": numbers(camera.position),
                "target": "look-at",
                "fov": numbers([camera.fov]),
            }
            view |= {
                "near": "0.01",
                "far": "1000",
                "clear-color": numbers((*bundle.project.scene.background.color, 1)),
            }
            eye = _element(
                "xr-node",
                {"id": "look-at", "node-id": "look-at", "position": numbers(camera.look_at)},
            )
            eye += _element(
                "xr-camera",
                {
                    "id": "camera",
                    **view,
                    "camera-orbit-control": not bundle.project.scene.camera.keyframes,
                },
            )
        body = _element("xr-assets", {"bind:loaded": "onLoaded"}, list(self._assets()))
        body += _element("xr-node", {"wx:if": "{{loaded}}"}, trackers if bundle.targets else free)
        body += (lights if any(node.item.solid for node in bundle.nodes.values()) else []) + eye
        attributes = {"ar-system": bundle.targets and "modes:Marker", "bind:ready": "onReady"}
        return "\n".join(_element("xr-scene", attributes, body)) + "\n"

    def _source(self, name: str) -> str:
        return self._urls.get(name, f"/assets/{name}")

    def _assets(self) -> Iterator[str]:
        bundle = self._bundle
        for number, node in enumerate(bundle.players):
            assert node.surface
            playback = node.item.playback
            loops = bool(
                playback and playback.loop_from is not None and playback.loop_from <= playback.start
            )
            options = f"autoPlay:false,loop:{js(loops)},abortAudio:{js(not node.item.sound)}"
            options += f",placeHolder:/assets/{node.surface.placeholder}"
            attributes = {
                "type": "video-texture",
                "asset-id": f"clip{number}",
                "src": self._source(node.surface.name),
            }
            yield from _element("xr-asset-load", attributes | {"options": options})
        loads: dict[str, str] = {}
        for node in bundle.nodes.values():
            stills = [node.surface.name] if node.surface and node.player is None else []
            loads |= dict.fromkeys([*stills, *node.textures.values()], "texture")
            loads |= {node.model: "gltf"} if node.model else {}
        for name, kind in loads.items():
            yield from _element(
                "xr-asset-load",
                {"type": kind, "asset-id": Path(name).stem, "src": self._source(name)},
            )
        for node in bundle.nodes.values():
            if node.effect and node.surface:
                video = (
                    Path(node.surface.name).stem
                    if node.player is None
                    else f"video-clip{node.player}"
                )
                uniforms = {key: Path(name).stem for key, name in node.textures.items()}
                uniforms |= {node.effect.video_key: video} if node.effect.video_key else {}
                uniforms |= {} if node.item.effect else {"u_frameSize": numbers(node.surface.frame)}
                yield from _element(
                    "xr-asset-material",
                    {
                        "asset-id": f"material-{node.number}",
                        "effect": node.effect.name,
                        "uniforms": ", ".join(
                            f"{key}: {value}"
                            for key, value in uniforms.items()
                            if key.isidentifier()
                        ),
                        "render-queue": self._queue(node.effect.queue, node.rank),
                    },
                )

    def _queue(self, own: int, rank: int) -> int:
        """The transparent queue is spread out to fix its order, so later ones move past it."""
        if own == TRANSPARENT_QUEUE:
            return own + rank
        return own + len(self._bundle.nodes) * (own > TRANSPARENT_QUEUE)

    def _tracker(self, number: int, name: str) -> list[str]:
        width, height = self._bundle.targets[name].size
        edges = [
            line
            for x, y in ((0, 1), (0, -1), (1, 0), (-1, 0))
            for line in _element(
                "xr-mesh",
                {
                    "geometry": "cube",
                    "position": numbers((x * width / 2, y * height / 2, 0)),
                    "scale": numbers(
                        (width * (abs(y) or 0.01), height * (abs(x) or 0.01), 0.01 * width)
                    ),
                    "uniforms": "u_baseColorFactor: 0 0 0 1, u_emissiveFactor: 1 0.8 0",
                },
            )
        ]
        content = _element("xr-node", {"wx:if": "{{showOutline}}"}, edges) + self._nodes(
            self._bundle.roots[name]
        )
        # From metres with +Z out of the paper, to marker widths with +Y out of it.
        metres = _element(
            "xr-node", {"rotation": "-90 0 0", "scale": numbers([1 / width] * 3)}, content
        )
        attributes = {
            "id": f"tracker-{number}",
            "mode": "Marker",
            "src": self._source(self._markers[number]),
        }
        return _element(
            "xr-ar-tracker",
            attributes,
            _element("xr-node", {"id": f"marker-scale-{number}"}, metres),
        )

    def _nodes(self, nodes: list[Node]) -> list[str]:
        lines = []
        for node in nodes:
            placement = {
                name: numbers(self._bundle.rest(node, name))
                for name in ("position", "rotation", "scale")
            }
            lines += _element(
                "xr-node",
                {"id": node.id, **placement},
                self._shape(node) + self._nodes(node.children),
            )
        return lines

    def _shape(self, node: Node) -> list[str]:
        item = node.item
        lineage = self._bundle.project.lineage(self._bundle.project.items.index(item))
        is_tapped = any(
            each.when == "tap"
            for n in lineage
            for each in self._bundle.project.items[n].spec.triggers
        )
        common = {"id": f"shape-{node.number}", "cube-shape": is_tapped and "autoFit: true"}
        if node.surface:
            plane = {
                "geometry": "plane",
                "rotation": "90 0 0",
                "scale": numbers((item.size[0], 1, item.size[1])),
            }
            return _element("xr-mesh", common | plane | {"material": f"material-{node.number}"})
        if not item.solid:
            return []
        common |= {
            "scale": numbers(item.model_matrix.diagonal()[:3]),
            "states": item.solid.is_occluder and "colorWrite: 0, renderQueue: 1",
        }
        if node.model:
            return _element("xr-gltf", common | {"model": Path(node.model).stem})
        colour = numbers((*(channel**2.2 for channel in item.solid.colour), 1))
        return _element(
            "xr-mesh", common | {"geometry": "cube", "uniforms": f"u_baseColorFactor: {colour}"}
        )
