"""Reads what a file sets, as constants, on the material that it makes from its effect."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tree_sitter import Node

from scene.model.effect import Source
from scene.model.errors import Mistake

from .data_flow import DataFlow
from .javascript import JsObject, NonConstant, Script
from .states import read_states
from .syntax import (
    ancestors,
    arguments,
    callee,
    descendants,
    function_around,
    function_name,
    is_function,
    last_name,
)

_PROPERTIES = {"alphaMode": "mode", "renderQueue": "state", "alphaCutOff": "uniform"}
_SET_ONE = {
    "setRenderState": "state",
    "setMacro": "macro",
    **dict.fromkeys(("setFloat", "setVector", "setMatrix"), "uniform"),
}
_SET_MANY = {"setRenderStates": "state", "setMacros": "macro"}
_CHOICES = ("if_statement", "ternary_expression")
_CONDITIONAL = ("switch_case", "catch_clause", "binary_expression", "while_statement")
_HANDLER = re.compile(
    r"(on|handle)(?!\w*(Ready|Load|Add))[A-Z]|(?i:.*(tap|touch|click|tick|toggle))"
)
_DEFERRING = ("setTimeout", "setInterval", "add", "addOnce", "on", "addEventListener")


@dataclass
class MaterialSettings:
    """The constants that a script sets on a material."""

    states: dict[str, Any] = field(default_factory=dict)
    uniforms: dict[str, tuple[float, ...]] = field(default_factory=dict)
    macros: dict[str, str | None] = field(default_factory=dict)  # None for one that is turned off
    queue: JsObject | None = None  # an object that holds `renderQueue`, with its line
    notices: list[Mistake] = field(default_factory=list)


class _Setting(NamedTuple):
    """One value that a call or an assignment sets on a material."""

    node: Node
    kind: str  # mode, state, macro or uniform
    key: str
    value: Any


def read_material(script: Script, effect: Node) -> MaterialSettings:
    """Returns the settings of the first material that the file makes from an effect.

    `effect` is the `createEffect` call. The settings are empty if there is no such material.
    """
    material = MaterialSettings()
    calls = [node for node in descendants(script.root) if callee(node) == "createMaterial"]
    if not calls:
        return material
    flow = DataFlow(script)
    own = [call for call in calls if effect in flow.origins(next(iter(arguments(call)), None))]
    if not own:
        return material
    made = own[0]
    settings = [
        each for given in arguments(made)[1:2] for each in _many(script, made, "uniform", given)
    ]
    for node in descendants(script.root):
        if (owner := _owner(node)) and _is_own(node, flow.origins(owner), made):
            settings += _settings(script, node)
    for setting in settings:
        runs = _runs(script, flow, setting.node, made)
        if runs and not isinstance(setting.value, NonConstant):
            _apply(script, material, setting)
        elif runs is not False and setting.kind != "uniform":  # Uniforms are often animated.
            reason = f"only running the code would tell {setting.key}, so this is left out"
            remedy = "set a constant where the material is made"
            material.notices.append(script.mistake(setting.node, f"{reason}; {remedy}"))
    return material


def _owner(node: Node) -> Node | None:
    """Returns the `a` of `a.alphaMode = ...` or `a.setMacro(...)`, or None for any other node."""
    if node.type == "assignment_expression":
        member = node.child_by_field_name("left")
        is_setter = last_name(member) in _PROPERTIES
    else:
        member = node.child_by_field_name("function")
        is_setter = callee(node) in _SET_ONE or callee(node) in _SET_MANY
    return member.child_by_field_name("object") if member and is_setter else None


def _is_own(node: Node, candidates: set[Node], made: Node) -> bool:
    """Returns whether the setter `node` acts on the material that the call `made` makes.

    A variable that is used for several materials holds the last one made before `node`.
    """
    earlier = [
        each
        for each in candidates
        if each.start_byte < node.start_byte and function_around(each) == function_around(node)
    ]
    return max(earlier, key=lambda each: each.start_byte) == made if earlier else made in candidates


def _settings(script: Script, node: Node) -> Iterator[_Setting]:
    name, given = callee(node), arguments(node)
    if not name:
        key = last_name(node.child_by_field_name("left"))
        value = script.value(node.child_by_field_name("right"))
        yield _Setting(node, _PROPERTIES[key], key.replace("alphaCutOff", "u_alphaCutoff"), value)
    elif name in _SET_MANY and given:
        yield from _many(script, node, _SET_MANY[name], given[0])
    elif len(given) == 2 and isinstance(named := script.value(given[0]), Source):
        yield _Setting(node, _SET_ONE[name], named.text, script.value(given[1]))


def _many(script: Script, node: Node, kind: str, given: Node) -> Iterator[_Setting]:
    if isinstance(values := script.value(given), JsObject):
        yield from (_Setting(node, kind, key, value) for key, value in values.items())
    elif isinstance(values, NonConstant):
        yield _Setting(node, kind, f"its {kind}s", values)


def _runs(script: Script, flow: DataFlow, node: Node, made: Node) -> bool | None:
    """Returns whether `node` runs whenever the material is made, or None if that is unknown."""
    shared, inner, runs = set(ancestors(made)), node, True
    for outer in ancestors(node):
        if outer.type in _CHOICES and inner not in shared and inner != made:
            condition = outer.child_by_field_name("condition")
            # `if (this.material)` only asks whether the material has been made.
            holds = made in flow.origins(condition) or script.value(condition)
            if isinstance(holds, NonConstant):
                runs = False
            elif bool(holds) != (inner == outer.child_by_field_name("consequence")):
                return False
        if outer in shared:
            break
        if outer.type in _CONDITIONAL or (is_function(outer) and _waits_for_an_event(outer)):
            runs = False
        inner = outer
    return runs or None


def _waits_for_an_event(function: Node) -> bool:
    call = function.parent and function.parent.parent
    return bool(_HANDLER.match(function_name(function)) or (call and callee(call) in _DEFERRING))


def _apply(script: Script, material: MaterialSettings, setting: _Setting) -> None:
    """Applies one setting, as the setters of XR-Frame's own Material do."""
    node, kind, key, value = setting
    if kind == "mode":
        mode = value.text if isinstance(value, Source) else None
        material.states["blendOn"] = mode == "BLEND"
        if mode == "BLEND":
            material.states |= {"blendSrc": "SRC_ALPHA", "blendDst": "ONE_MINUS_SRC_ALPHA"}
        material.macros["WX_USE_BLEND"] = "1" if mode == "BLEND" else None
        material.macros["WX_USE_ALPHA_CUTOFF"] = "1" if mode == "MASK" else None
    elif kind == "uniform":
        numbers = value if isinstance(value, list) else [value]
        if numbers and all(isinstance(each, int | float) for each in numbers):
            material.uniforms[key] = tuple(map(float, numbers))
    elif kind == "macro":
        if re.fullmatch(r"[A-Za-z_]\w*", key, re.ASCII):
            material.macros[key] = _macro_text(value)
    else:
        given = JsObject(script.path, node.start_point[0] + 1)
        given[key] = value
        material.queue = given if key == "renderQueue" else material.queue
        for state, chosen in read_states(given).items():
            material.states |= {state: chosen} | _implied(state, chosen)


def _macro_text(value: Any) -> str | None:
    if isinstance(value, Source):
        return " ".join(value.text.split())
    return f"{value:.15g}" if isinstance(value, int | float) and value is not False else None


def _implied(state: str, chosen: Any) -> dict[str, Any]:
    """Returns the states that change with this one.

    XR-Frame's Material keeps each switch in one field with its mode, so setting one sets the other.
    """
    implied: dict[str, dict[str, Any]] = {
        "cullOn": {"cullFace": "BACK" if chosen else "NONE"},
        "cullFace": {"cullOn": chosen != "NONE"},
        "depthTestOn": {"depthTestComp": "LEQUAL"},
        "depthTestComp": {"depthTestOn": True},
    }
    return implied.get(state, {})
