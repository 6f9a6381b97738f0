"""The markup of the mini-program's one XR-Frame component."""

from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any

from scene.export.bundle import Bundle, Node, numbers
from scene.export.effect_writer import js
from scene.export.solids import ModelFile
from scene.model.effect import TRANSPARENT_QUEUE


def _asset_id(name: str) -> str:
    """A model and a picture may share a stem."""
    return name.replace(".", "_") if name.endswith(".glb") else Path(name).stem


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


class Markup:
    """No name from the scene goes in here, since WXML would evaluate {{ }} in one."""

    def __init__(
        self, bundle: Bundle, markers: list[str], models: dict[int, ModelFile], urls: dict[str, str]
    ) -> None:
        self._bundle = bundle
        self._markers = markers
        self._models = models
        self._urls = urls

    def scene(self) -> str:
        bundle, camera = self._bundle, self._bundle.viewpoint
        trackers = [
            line
            for number, name in enumerate(bundle.targets)
            for line in self._tracker(number, name)
        ]
        free = self._nodes(bundle.roots[None])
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
                "near": numbers([max(camera.distance / 200, 1e-5)]),
                "far": numbers([max(100 * camera.distance, 1000)]),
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
        # A material that is made before its texture has loaded is white for a moment.
        content = [*self._materials(), *(trackers if bundle.targets else free)]
        body += _element("xr-node", {"wx:if": "{{loaded}}"}, content)
        body += eye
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
        loads |= {each.name: "gltf" for each in self._models.values()}
        # Text is shipped far larger than it is usually seen, and would shimmer without mipmaps.
        smoothed = {
            node.surface.name: "generateMipmaps:true,anisoLevel:8"
            for node in bundle.nodes.values()
            if node.surface and node.item.quad and node.item.quad.drawing
        }
        for name, kind in loads.items():
            attributes = {"type": kind, "asset-id": _asset_id(name), "src": self._source(name)}
            yield from _element("xr-asset-load", attributes | {"options": smoothed.get(name)})

    def _materials(self) -> Iterator[str]:
        for node in self._bundle.nodes.values():
            if node.effect and node.surface:
                video = (
                    Path(node.surface.name).stem
                    if node.player is None
                    else f"video-clip{node.player}"
                )
                uniforms = {key: Path(name).stem for key, name in node.textures.items()}
                uniforms |= {node.effect.video_key: video} if node.effect.video_key else {}
                uniforms |= {key: numbers(value) for key, value in node.uniforms.items()}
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
            inside = self._shape(node) + self._nodes(node.children)
            if node.item.waves:
                inside = _element("xr-node", {"id": f"motion-{node.number}"}, inside)
            lines += _element("xr-node", {"id": node.id, **self._bundle.placement(node)}, inside)
        return lines

    def _shape(self, node: Node) -> list[str]:
        item = node.item
        common = {"id": f"shape-{node.number}"}
        if node.surface:
            plane = {
                "geometry": "plane",
                "rotation": "90 0 0",
                "scale": numbers((node.size[0], 1, node.size[1])),
            }
            return _element("xr-mesh", common | plane | {"material": f"material-{node.number}"})
        if not item.solid:
            return []
        model = {
            "model": _asset_id(self._models[node.number].name),
            "scale": numbers(item.model_matrix.diagonal()[:3]),
            # Its bounds are those of its rest.
            "never-cull": bool(item.solid.animation) or any(n.skin for n in item.solid.model.nodes),
        }
        return _element("xr-gltf", common | model)
