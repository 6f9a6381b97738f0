"""Writes the markup of the mini-program's XR-Frame component."""

from collections.abc import Iterator
from html import escape
from typing import Any

from scene.export.bundle import Bundle, Node, numbers
from scene.export.effect_writer import js
from scene.export.shadow_effects import MAP_SIDE
from scene.export.solids import ModelFile
from scene.model.effect import TRANSPARENT_QUEUE
from scene.model.geometry.transforms import angles_of

from .assets import asset_id, assets, is_book, samplers

_RETICLE_METRES = 0.3
_AFTER_OCCLUDERS = 2  # a render queue, between those in solids.js
# A camera draws a node only if it has the layers of all above it, so each has layer 0 and one more.
_SEEN, _PINNED, _SHADOW_MAP = 1, 2, 3
_SCREEN_CAMERA = {"cull-mask": 1 | 1 << _SEEN, "depth": 32}  # It draws after the shadow map's.
# Pinned items are this far from the world, whose meshes that are never culled would show among them.
_PINNED_Z = 20000
_PIN_CAMERA = {
    "id": "pin-camera",
    "is-perspective": "false",
    "position": "0 0 1000",
    "rotation": "0 180 0",
    "far": 2000,
    "is-clear-color": "false",
    "cull-mask": 1 | 1 << _PINNED,
    "depth": 33,
}
# A mesh that is never culled ignores layers, so the shadow map's cameras hold everything instead.
_SEES_ALL = {
    "is-perspective": "false",
    "position": "0 0 -100000",
    "orth-size": 100000,
    "far": 200000,
}


def _element(tag: str, attributes: dict[str, Any], children: list[str] | None = None) -> list[str]:
    """Returns an element's lines. An empty or false value is left out, and True is a bare attribute."""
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


def _outline(width: float, height: float, thickness: float) -> list[str]:
    """Returns four bars round a rectangle in XY."""
    return [
        line
        for x, y in ((0, 1), (0, -1), (1, 0), (-1, 0))
        for line in _element(
            "xr-mesh",
            {
                "geometry": "cube",
                "material": "guide",
                "position": numbers((x * width / 2, y * height / 2, 0)),
                "scale": numbers(
                    (abs(y) * width + thickness, abs(x) * height + thickness, thickness)
                ),
            },
        )
    ]


def _maps(own: int, source: int) -> str:
    """Returns the uniforms that bind two targets of the shadow map."""
    return f"u_own: render-shadows-{own}, u_source: render-shadows-{source}"


def _unplaced(name: str, effect: str, uniforms: str, queue: int | None = None) -> list[str]:
    """Returns a material, and a plane that the material's own shader places."""
    material = {"asset-id": name, "effect": effect, "uniforms": uniforms, "render-queue": queue}
    mesh = {"id": name, "geometry": "plane", "material": name}
    return _element("xr-asset-material", material) + _element("xr-mesh", mesh)


class Markup:
    """The component's WXML. It holds no name from the scene, since WXML would evaluate {{ }} in one."""

    def __init__(self, bundle: Bundle, markers: list[str], models: dict[int, ModelFile]) -> None:
        self._bundle = bundle
        self._markers = markers
        self._models = models
        self._is_book = is_book(bundle)  # If so, book.js gives it its files.

    def scene(self) -> str:
        bundle = self._bundle
        events = {"id": "assets", "bind:progress": "onProgress", "bind:loaded": "onLoaded"}
        loads = [] if self._is_book else list(self._assets())
        body = _element("xr-assets", events, loads) if loads else []
        # A material that is made before its texture has loaded is white for a moment.
        seen = _element("xr-node", {"layer": _SEEN}, self._content())
        content = [*self._materials(), *self._shadow_map(), *seen, *self._pinned()]
        body += _element("xr-node", {"wx:if": "{{loaded}}"}, content)
        body += self._phone_camera() if bundle.tracked else self._camera()
        attributes = {"bind:ready": "onReady"}
        if bundle.tracked:
            modes = "modes:Marker" if bundle.targets else "modes:Plane;planeMode:1"
            if bundle.bodies:
                modes = f"modes:{self._body_mode};camera:Front"
            attributes |= {"ar-system": modes, "bind:ar-error": "onCameraError"}
        return "\n".join(_element("xr-scene", attributes, body)) + "\n"

    def _content(self) -> list[str]:
        bundle = self._bundle
        if not bundle.tracked:
            return self._nodes(bundle.roots[None])
        guide = {
            "asset-id": "guide",
            "effect": "simple",
            "uniforms": "u_baseColorFactor: 1 0.8 0 1",
        }
        lines = _element("xr-asset-material", guide)
        for number, name in enumerate(bundle.targets):
            lines += self._tracker(number, name)
        return (
            lines
            + (self._floor() if bundle.floors else [])
            + (self._bodies() if bundle.bodies else [])
        )

    @property
    def _body_mode(self) -> str:
        return next(iter(self._bundle.bodies.values())).key.capitalize()

    def _bodies(self) -> list[str]:
        """Returns two trackers, which only give points, and the nodes that bodies.js places from those."""
        lines = []
        for number in range(2):
            lines += _element("xr-ar-tracker", {"id": f"tracker-{number}", "mode": self._body_mode})
        for number, name in enumerate(self._bundle.bodies):
            lines += _element(
                "xr-node", {"id": f"body-{number}"}, self._nodes(self._bundle.roots[name])
            )
        return lines

    def _camera(self) -> list[str]:
        scene, camera = self._bundle.project.scene, self._bundle.viewpoint
        target = {"id": "look-at", "node-id": "look-at", "position": numbers(camera.look_at)}
        view = {
            "id": "camera",
            "position": numbers(camera.position),
            "target": "look-at",
            "fov": numbers([camera.fov]),
            "near": numbers([max(camera.distance / 200, 1e-5)]),
            "far": numbers([max(100 * camera.distance, 1000)]),
            "clear-color": numbers((*scene.background.color, 1)),
            **_SCREEN_CAMERA,
            "camera-orbit-control": not scene.camera.keyframes,
        }
        return _element("xr-node", target) + _element("xr-camera", view)

    def _phone_camera(self) -> list[str]:
        free = self._nodes(self._bundle.roots[None])
        placed = _element("xr-node", {"id": "unanchored", "wx:if": "{{loaded}}"}, free)
        # XR-Frame reflects the phone's pose in Z, since its cameras look along +Z. For a face or a
        # hand, it leaves the camera as it is.
        turn = {"rotation": "0 180 0"} if self._bundle.bodies else {"scale": "1 1 -1"}
        lens = _element("xr-node", {"id": "lens"}, placed)
        eye = _element("xr-node", {"id": "eye", "layer": _SEEN, **turn}, lens)
        view = {"id": "camera", "background": "ar", "is-ar-camera": True, "near": 0.01}
        return _element("xr-camera", view | _SCREEN_CAMERA, eye)

    def _pinned(self) -> list[str]:
        """Returns the pinned items, each under a node that pinned.js places, and the camera that draws them last."""
        lines = []
        for node in self._bundle.pinned:
            lines += _element("xr-node", {"id": f"pin-{node.number}"}, self._nodes([node]))
        layer = {"layer": _PINNED, "position": f"0 0 {_PINNED_Z}"}
        return lines and _element("xr-node", layer, lines + _element("xr-camera", _PIN_CAMERA))

    def _shadow_map(self) -> list[str]:
        """Returns a target, a layer and a camera for the shadow map, and for each step of its blur."""
        shadows = self._bundle.shadows
        if not shadows.grounds:
            return []
        nodes = (node for node in self._bundle.nodes.values() if node.item.is_shadow)
        layers = [(MAP_SIDE, [line for node in nodes for line in self._shape(node)])]
        for place, step in enumerate(shadows.steps):
            uniforms = f"{_maps(step['own'], place)}, u_step: {' '.join(map(repr, step['step']))}"
            layers.append((step["side"], _unplaced(f"blur-{place}", step["effect"], uniforms)))
        lines = []
        for place, (side, meshes) in enumerate(layers):
            name, layer = f"shadows-{place}", _SHADOW_MAP + place
            target = {"asset-id": name, "width": side, "height": side}
            camera = {"render-target": name, "depth": place, "clear-color": "0 0 0 0"}
            lines += _element("xr-asset-render-texture", target)
            lines += _element("xr-node", {"layer": layer}, meshes)
            lines += _element("xr-camera", camera | _SEES_ALL | {"cull-mask": 1 | 1 << layer})
        return lines

    def _patches(self, root: Node) -> list[str]:
        """Returns the patches of shadow that go beside a node: those whose first caster is under it."""
        bundle, lines = self._bundle, []
        shadows = bundle.shadows
        for number, ground in enumerate(shadows.grounds):
            above = (bundle.nodes[at] for at in bundle.project.lineage(ground.shadows[0]))
            if next(n for n in above if n.item.parent is None or n.item.spec.anchor) is root:
                pose = ground.matrix
                place = {
                    "position": numbers(pose[:3, 3]),
                    "rotation": numbers(angles_of(pose[:3, :3])),
                }
                queue = self._queue(TRANSPARENT_QUEUE, shadows.ranks[number])
                effect, uniforms = shadows.patch_effects[number].name, _maps(0, len(shadows.steps))
                under = _unplaced(f"patch-{number}-0", effect, uniforms, _AFTER_OCCLUDERS)
                over = _unplaced(f"patch-{number}-1", effect, f"{uniforms}, u_onRugs: 1", queue)
                lines += _element("xr-node", place, under + over)
        return lines

    def _floor(self) -> list[str]:
        square = _outline(_RETICLE_METRES, _RETICLE_METRES, 0.01)
        reticle = _element("xr-node", {"id": "reticle", "rotation": "-90 0 0"}, square)
        floors = []
        for name in self._bundle.floors:
            pose = self._bundle.ground_from_floor(name)
            place = {"position": numbers(pose[:3, 3]), "rotation": numbers(angles_of(pose))}
            floors += _element("xr-node", place, self._nodes(self._bundle.roots[name]))
        floor = _element("xr-node", {"id": "floor", "visible": "false"}, floors)
        return _element("xr-ar-tracker", {"mode": "Plane"}, reticle) + floor

    def _assets(self) -> Iterator[str]:
        for name, (kind, source, options) in assets(
            self._bundle, self._models, self._bundle.address
        ).items():
            listed = ",".join(
                f"{k}:{v if isinstance(v, str) else js(v)}" for k, v in options.items()
            )
            attributes = {"type": kind, "asset-id": name, "src": source, "options": listed}
            yield from _element("xr-asset-load", attributes)

    def _materials(self) -> Iterator[str]:
        for node in self._bundle.nodes.values():
            if node.effect and node.texture_file:
                uniforms = {} if self._is_book else samplers(node)
                if node.player is not None and node.effect.video_key in uniforms:
                    uniforms[node.effect.video_key] = f"video-clip{node.player}"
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
                        "render-queue": self._queue(
                            node.effect.queue, node.number if node.item.screen else node.rank
                        ),
                    },
                )

    def _queue(self, own: int, rank: int) -> int:
        """Returns a material's render queue.

        The transparent queue is spread out by rank to fix its order, so later queues move past it.
        """
        if own == TRANSPARENT_QUEUE:
            return own + rank
        return own + len(self._bundle.nodes) * (own > TRANSPARENT_QUEUE)

    def _tracker(self, number: int, name: str) -> list[str]:
        width, height = self._bundle.targets[name].size
        edges = _outline(width, height, 0.01 * width)
        content = _element("xr-node", {"wx:if": "{{showOutline}}"}, edges) + self._nodes(
            self._bundle.roots[name]
        )
        # This node converts from metres with +Z out of the paper, to marker widths with +Y out of it.
        metres = _element(
            "xr-node", {"rotation": "-90 0 0", "scale": numbers([1 / width] * 3)}, content
        )
        attributes = {
            "id": f"tracker-{number}",
            "mode": "Marker",
            "src": not self._is_book and self._bundle.address(self._markers[number]),
        }
        return _element(
            "xr-ar-tracker",
            attributes,
            _element("xr-node", {"id": f"marker-scale-{number}"}, metres),
        )

    def _nodes(self, nodes: list[Node]) -> list[str]:
        lines = []
        for node in nodes:
            shape = [] if node.item.is_shadow else self._shape(node)
            inside = shape + self._nodes(node.children)
            lines += self._patches(node)
            if node.item.waves:
                inside = _element("xr-node", {"id": f"motion-{node.number}"}, inside)
            if node.item.spec.billboard:
                inside = _element("xr-node", {"id": f"turn-{node.number}"}, inside)
            lines += _element("xr-node", {"id": node.id, **self._bundle.placement(node)}, inside)
        return lines

    def _shape(self, node: Node) -> list[str]:
        item = node.item
        common: dict[str, Any] = {"id": f"shape-{node.number}"}
        unplaced = (
            {"scale": None, "never-cull": False} if item.is_shadow else {}
        )  # Its uniforms do that.
        if node.texture_file:
            plane = {
                "geometry": "plane",
                "rotation": "90 0 0",
                "scale": numbers((node.size[0], 1, node.size[1])),
            }
            return _element(
                "xr-mesh", common | plane | unplaced | {"material": f"material-{node.number}"}
            )
        if not item.solid:
            return []
        model = {
            "model": not self._is_book and asset_id(self._models[node.number].name),
            "scale": numbers(item.model_matrix.diagonal()[:3]),
            # XR-Frame culls by the bounds of a model's rest pose.
            "never-cull": bool(item.solid.animation) or any(n.skin for n in item.solid.model.nodes),
        }
        return _element("xr-gltf", common | model | unplaced)
