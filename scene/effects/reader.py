"""Reads the `createEffect` definitions in a user's file, and says what is wrong with them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, TypeVar

from tree_sitter import Node

from scene.media.pictures.stills import load_picture
from scene.model.effect import (
    DEFAULT_STATES,
    ENUMS,
    STATE_ENUMS,
    TRANSPARENT_QUEUE,
    Effect,
    Image,
    Pass,
    Source,
)
from scene.model.errors import FileError, InputError, Mistake
from scene.model.schema import EffectUse
from scene.model.schema.fields import suggestion
from scene.model.video.clip import file_signature
from scene.shaders import es100

from .javascript import Computed, Fields, Script, descendants, parts, words

_T = TypeVar("_T")

_VIDEO_KEYS = ("u_videoMap", "u_baseColorMap")
_ATTRIBUTES = ("a_position", "a_normal", "a_texCoord", "a_tangent")
# XR-Frame's own sample effects rely on this, and never declare it.
_GEOMETRY_MACROS = ("WX_USE_NORMAL",)
_ENGINE_UNIFORM = re.compile(
    r"u_((ambient|main|add)Light|(shadow|bone|joint|skin|morph|fog|env|camera)[A-Z]|brdf|csm|diffuseSH)"
)
_WGSL = re.compile(r"@(vertex|fragment|group|location)\b|\bfn\s+\w+\s*\(|\[\[stage")
_GAMMA = re.compile(r"\bpow\s*\([^;]*\b2\.2")
_WIDTHS = dict(enumerate((1, 2, 3, 4, 4, 9, 16)))  # by EUniformType
_KINDS: dict[type, str] = {list: "a list", Fields: "an object", Source: "text", float: "a number"}


def read_effect(use: EffectUse) -> Effect:
    script = Script(use.file)
    name, definition = _choose(script, use)
    passes = [_pass(each, definition) for each in _entries(definition, "passes") if _is_drawn(each)]
    if not passes:
        raise InputError(
            definition.mistake(
                "passes", "the effect has no ForwardBase pass, so it draws nothing; add one"
            )
        )
    for source in (source for each in passes for source in (each.vertex, each.fragment)):
        if match := _WGSL.search(es100.without_comments(source.text)):
            reason = "this is WGSL, which cannot be previewed; only GLSL ES 1.00 can"
            raise InputError(source.mistake(_line_of(match), reason))
    mentioned = " ".join(
        es100.without_comments(each.fragment.text + each.vertex.text) for each in passes
    )
    images, values, macros = _declarations(definition, use, mentioned)
    macros += [name for name in _GEOMETRY_MACROS if name in mentioned]
    images = {key: Image() for key in _VIDEO_KEYS if key in mentioned and not images} | images
    free = [key for key in images if key not in use.textures]
    video_key = use.video or next((key for key in (*_VIDEO_KEYS, *free) if key in free), None)
    for key in (*use.textures, *filter(None, [use.video])):
        if key not in images:
            raise FileError(use.file, f"it has no image {key}; {suggestion(key, list(images))}")
    macros += [
        macro for key, (_, macro) in images.items() if macro and key in (video_key, *use.textures)
    ]
    files = {path: each.signature for path, each in script.opened.items()}
    files |= {path: file_signature(path) for path in use.textures.values()}
    effect = Effect(
        name,
        int(_get(definition, "defaultRenderQueue", float, 2000.0)),
        tuple(passes),
        values,
        images,
        video_key,
        tuple(dict.fromkeys(macros)),
        {key: load_picture(path) for key, path in use.textures.items()},
        tuple(files),
        tuple(files.values()),
    )
    if refusals := list(_refusals(effect, use, mentioned)):
        raise InputError(*refusals)
    return replace(effect, faults=tuple(dict.fromkeys(_faults(effect, definition))))


def _choose(script: Script, use: EffectUse) -> tuple[str, Fields]:
    calls = [node for node in descendants(script.root) if _is_call_to(node, "createEffect")]
    if not calls:
        broken = next((node for node in descendants(script.root) if node.is_error), None)
        if broken and "createEffect" in words(script.root):
            raise InputError(
                script.mistake(
                    broken, "this is not valid JavaScript; check the brackets and quotes"
                )
            )
        raise FileError(
            use.file, "there is no createEffect({...}) in it; name the file that defines the effect"
        )
    found: list[tuple[list[str], Node, Any]] = []
    for call in calls:
        definition = script.value(next(iter(parts(call.child_by_field_name("arguments"))), None))
        owner = call.parent
        while owner and not _is_call_to(owner, "registerEffect"):
            owner = owner.parent
        names = [definition.get("name") if isinstance(definition, Fields) else None]
        names += [script.value(parts(owner.child_by_field_name("arguments"))[0])] if owner else []
        found.append(
            (
                [each.text for each in names if isinstance(each, Source)] + [str(len(found) + 1)],
                call,
                definition,
            )
        )
    chosen = [each for each in found if use.name is None or use.name in each[0]]
    if len(chosen) != 1 and (use.name is None or not chosen):
        listed = ", ".join(each[0][0] for each in found)
        raise FileError(
            use.file, f"it defines {listed}; pick one with `effect: {{file: ..., name: ...}}`"
        )
    own_names, call, definition = chosen[0]
    if call.has_error:
        broken = next((node for node in descendants(call) if node.is_error), call)
        raise InputError(
            script.mistake(
                broken, "this is not valid JavaScript; check the commas, brackets and quotes"
            )
        )
    if not isinstance(definition, Fields):
        fallback = script.mistake(
            call, "createEffect needs an object; write the definition in the call"
        )
        raise InputError(definition.mistake if isinstance(definition, Computed) else fallback)
    return own_names[0], definition


def _is_call_to(node: Node, name: str) -> bool:
    function = node.child_by_field_name("function") if node.type == "call_expression" else None
    return bool(function and words(function.child_by_field_name("property") or function) == name)


def _checked(value: Any, kind: type[_T], fields: Fields, key: str) -> _T:
    if isinstance(value, Computed):
        raise InputError(value.mistake)
    value = float(value) if kind is float and isinstance(value, int) else value
    if not isinstance(value, kind):
        raise InputError(
            fields.mistake(key, f"{key} is missing or malformed; it takes {_KINDS[kind]}")
        )
    return value


def _get(fields: Fields, key: str, kind: type[_T], default: _T | None = None) -> _T:
    return _checked(default if fields.get(key) is None else fields[key], kind, fields, key)


def _entries(fields: Fields, key: str) -> list[Fields]:
    return [_checked(each, Fields, fields, key) for each in _get(fields, key, list, [])]


def _macro(entry: Fields) -> str | None:
    return re.sub(r"\W", "", _get(entry, "macro", Source, Source("")).text) or None


def _declarations(
    definition: Fields, use: EffectUse, mentioned: str
) -> tuple[dict[str, Image], dict[str, tuple[float, ...]], list[str]]:
    images = {
        _get(entry, "key", Source).text: Image(
            _get(entry, "default", Source, Source("white")).text, _macro(entry)
        )
        for entry in _entries(definition, "images")
    }
    values: dict[str, tuple[float, ...]] = {}
    macros: list[str] = []
    for entry in _entries(definition, "properties"):
        key, default = _get(entry, "key", Source).text, entry.get("default")
        if entry.get("type") == ENUMS["EUniformType"]["SAMPLER"]:
            images.setdefault(key, Image(macro=_macro(entry)))
        elif key in use.uniforms:
            macros += filter(None, [_macro(entry)])
        elif key in mentioned:
            numbers = default if isinstance(default, list) else [0 if default is None else default]
            if default is None and isinstance(kind := entry.get("type"), int | float):
                numbers *= _WIDTHS.get(int(kind), 1)
            values[key] = tuple(_checked(each, float, entry, "default") for each in numbers)
    return images, values | {key: tuple(numbers) for key, numbers in use.uniforms.items()}, macros


def _is_drawn(entry: Fields) -> bool:
    """The other light modes are for shadow maps and further lights."""
    return _get(entry, "lightMode", Source, Source("ForwardBase")).text == "ForwardBase"


def _pass(entry: Fields, definition: Fields) -> Pass:
    shaders = _get(definition, "shaders", list)
    indices = [_checked(each, float, entry, "shaders") for each in _get(entry, "shaders", list)]
    if len(indices) != 2 or not all(0 <= index < len(shaders) for index in indices):
        raise InputError(
            entry.mistake(
                "shaders", "a pass's shaders are two places in the effect's list, as [0, 1]"
            )
        )
    given = _get(entry, "renderStates", Fields, Fields(entry.path, entry.line))
    if given.get("stencilTestOn"):
        raise InputError(
            given.mistake(
                "stencilTestOn", "there is no stencil buffer here; preview it without the stencil"
            )
        )
    states = dict(DEFAULT_STATES)
    for key in states.keys() & {key for key, value in given.items() if value is not None}:
        number = _get(given, key, float)
        names = (
            {value: name for name, value in ENUMS[STATE_ENUMS[key]].items()}
            if key in STATE_ENUMS
            else None
        )
        if names and number not in names:
            raise InputError(
                given.mistake(
                    key, f"{key} is not a value of {STATE_ENUMS[key]}; use one of that enum's"
                )
            )
        states[key] = (
            names[int(number)]
            if names
            else int(number) & 15
            if key == "colorWrite"
            else bool(number)
        )
    vertex, fragment = (
        _checked(shaders[int(index)], Source, definition, "shaders") for index in indices
    )
    return Pass(vertex, fragment, states)


def _line_of(match: re.Match[str]) -> int:
    return match.string.count("\n", 0, match.start())


def _refusals(effect: Effect, use: EffectUse, mentioned: str) -> Iterator[Mistake]:
    known = re.findall(r"\buniform\s[^;]*?(\w+)\s*[;\[]", mentioned)
    for key in use.uniforms:
        if not re.search(rf"\b{re.escape(key)}\b", mentioned):
            raise FileError(
                use.file,
                f"its shaders have no uniform {key}; {suggestion(key, sorted(set(known)))}",
            )
    for source in (source for each in effect.passes for source in (each.vertex, each.fragment)):
        code = es100.active_code(source.text, effect.macros)
        if match := re.search(r"#\s*(version\s+(?!100)\d+|include)", code):
            yield source.mistake(
                _line_of(match), f"`{match[0]}` cannot be previewed; write plain GLSL ES 1.00"
            )
        declarations = es100.inputs(code)
        for name, guarded in es100.inputs(es100.without_comments(source.text)).items():
            if _ENGINE_UNIFORM.match(name) and name not in declarations and name in code:
                declarations[name] = guarded
        for name, declared in declarations.items():
            is_given = name in effect.uniforms or name in effect.images
            is_engines = (
                name not in _ATTRIBUTES
                if declared.kind == "attribute"
                else _ENGINE_UNIFORM.match(name)
            )
            is_plain = re.fullmatch(r"float|int|bool|[bi]?vec\d|mat\d|sampler2D", declared.type)
            if declared.is_used and ((is_engines and not is_given) or not is_plain):
                remedy = (
                    "remove it"
                    if declared.kind == "attribute" or not is_plain
                    else "remove it, or set it under uniforms"
                )
                yield source.mistake(
                    declared.line, f"{name} is a built-in that cannot be supplied here; {remedy}"
                )


def _faults(effect: Effect, definition: Fields) -> Iterator[Mistake]:
    """The mistakes of the effects that people copy. They preview just as they would run."""
    for each in effect.passes:
        if (
            effect.queue < TRANSPARENT_QUEUE
            and each.states["depthWrite"]
            and each.states["blendOn"]
        ):
            message = f"queue {effect.queue} with depth write cuts holes in whatever is behind the clear area"
            yield definition.mistake(
                "defaultRenderQueue", f"{message}; set defaultRenderQueue to 2500"
            )
        for source in (each.vertex, each.fragment):
            for key, image in effect.images.items():
                unbound = es100.active_code(source.text, set(effect.macros) - {image.macro})
                match = re.search(rf"\b{re.escape(key)}\b", unbound)
                if image.macro and match and key not in es100.inputs(unbound):
                    cause = f"{key} is declared under {image.macro} but used outside it"
                    harm = "on a phone this fails to compile until a texture is bound"
                    yield source.mistake(
                        _line_of(match), f"{cause}, so {harm}; declare it without the #ifdef"
                    )
        if match := re.search(r"gl_Position\s*=\s*vec4\(\s*a_position\.xy\b", each.vertex.text):
            message = "this is a full-screen pass, which draws nothing on a plane; use u_world, u_view and u_projection"
            yield each.vertex.mistake(_line_of(match), message)
        code = es100.active_code(each.fragment.text, effect.macros)
        if (match := _GAMMA.search(code)) and not re.search(r"1\.0?\s*/\s*2\.2|0\.454", code):
            message = "raising colour to the power 2.2 darkens it, so grey 128 shows as 56; remove the pow"
            yield each.fragment.mistake(_line_of(match), message)
