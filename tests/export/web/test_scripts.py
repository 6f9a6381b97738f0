"""The page's modules as one script, and scene.json against the type that they declare for it."""

import json
import re
import shutil

import numpy as np
import pytest

from scene.export import scripts
from tests.conftest import ROOT
from tests.export.web.test_site import layered_scene
from tests.support.filming import artwork
from tests.support.media import disc, gradient, packed, write_clip, write_picture
from tests.support.models import write_model
from tests.support.node import node_function, type_errors

# The modules that declare the parts of scene.json.
DECLARING = ("web/templates/site.js", "templates/timeline.js", "templates/picking.js")
DECLARING += ("templates/pins.js",)


def scenes(studio):
    """Yields scenes that together use every key of scene.json."""
    yield layered_scene(studio)
    folder = studio.folder
    frames = [packed(gradient(), disc(), "right")] * 10
    clip = write_clip(folder / "c.mp4", frames, sound=np.zeros(48_000))
    keys = [{"time": 1, "position": [0, 1, 0], "rotation": [0, 9, 0], "scale": 2, "opacity": 0.5}]
    triggers = [
        {"when": "tap", "do": "open", "url": "https://example.com"},
        {"when": "end", "do": "play", "target": "chime", "delay": 1},
        {"when": "end", "do": "show", "target": "n"},
    ]
    video = {"video": clip, "alpha": "right", "trim": [0.5, 1], "loop_from": 0.2, "start": 1}
    video |= {"keyframes": keys, "repeat": "pingpong", "triggers": triggers, "billboard": "upright"}
    model = write_model(folder / "n.glb", motion="node")
    objects = [
        video
        | {
            "anchor": "a",
            "match": True,
            "exposure": 1,
            "shadow": True,
            "motion": ["float", "spin", "pulse", "pop-in"],
        },
        {"name": "chime", "audio": clip, "loop": False, "autoplay": False},
        {"model": model, "visible": False, "billboard": True, "shadow": True},
        {"video": clip, "screen": "center", "fit": "cover"},
        {"text": "{n} of\xadten", "outline": "red", "end": 2},
    ]
    picture = write_picture(folder / "art.png", artwork(1))
    camera = {"keyframes": [{"time": 1, "position": [0, 0, 2], "fov": 50}], "repeat": "loop"}
    for anchor in ({"image": picture}, {"plane": "floor"}, {"face": "nose"}):
        keys = {"camera": camera, "page": {"logo": picture}, "background": picture}
        keys["counters"] = {"n": {"remember": True}}
        yield studio.write(objects, anchors={"a": anchor}, **keys)


@pytest.mark.slow
def test_real_exports_satisfy_the_type_of_scene_json(studio, cli, no_models):
    sites = []
    for path in scenes(studio):
        result = cli("export", path, "--to", "web", "-o", f"site-{len(sites)}")
        assert result.status == 0, result.err
        sites.append((studio.folder / f"site-{len(sites)}/scene.json").read_text("utf-8"))
    source, written = studio.folder / "source", ",\n".join(sites)
    for folder in ("templates", "web/templates"):
        shutil.copytree(ROOT / "scene/export" / folder, source / folder)
    # A key that the type has and no export writes is a drift too.
    declared = "".join((source / name).read_text("utf-8") for name in DECLARING)
    optional = re.findall(r"@property \{.*\} \[(\w+)\]|(\w+)\?: ", declared)
    unwritten = {key for key in map("".join, optional) if f'"{key}":' not in written}
    assert unwritten == {"memory"}  # That is a key of an event.

    def errors(text):
        # TypeScript also refuses a literal's keys that its type lacks.
        head = 'import type { Site } from "../web/templates/site.js";\n'
        (source / "check").mkdir(exist_ok=True)
        (source / "check/sites.ts").write_text(f"{head}const sites: Site[] = [{text}];", "utf-8")
        (source / "check/css.d.ts").write_text('declare module "*.css";')
        return type_errors(source / "check", module="preserve", types=[])

    assert errors(written) == ""
    drifts = {'"loopFrom"': '"loop_from"', '"tilt": ': '"tilt": "", "roll": ', '"under"': '"over"'}
    for old, new in drifts.items():
        written = written.replace(old, new)
    found = errors(written)
    assert all(word in found for word in ("loop_from", "'string' is not assignable", "over"))


def linked(monkeypatch, modules):
    monkeypatch.setattr(scripts, "_read", modules.__getitem__)
    return scripts.classic_script("web/main.js")


def test_each_module_runs_once_in_its_own_scope_after_its_imports(tmp_path, monkeypatch):
    modules = {
        "web/main.js": 'import { b } from "./b.js";\nimport { log } from "../log.js";\n'
        'import data from "./d.json";\nconst own = "main";\n'
        "globalThis.answer = () => [...log, own, b(), data, typeof hidden];\n",
        "web/b.js": 'import { log } from "../log.js";\nconst own = "b", hidden = 1;\n'
        "log.push(own);\n/** A comment. */\n/** @type {number} */ const kept = 2;\n"
        "export function b() { return kept; }\n",
        "log.js": 'export const log = ["log"];\n',
        "web/d.json": json.dumps({"a": "</script>"}),
    }
    with node_function(tmp_path, linked(monkeypatch, modules)) as answer:
        assert answer() == ["log", "b", "main", 2, {"a": "</script>"}, "undefined"]


def test_comments_go_and_every_imported_name_is_there(tmp_path, monkeypatch):
    modules = {
        "web/main.js": '// A remark.\nimport { A, B_2 } from "./a.js";\n'
        "globalThis.answer = () => {\n  // A remark.\n  return [A, B_2, 'a://b'];\n};\n",
        "web/a.js": "export const A = [1, 2], B_2 = 3, other = 4;\n",
    }
    script = linked(monkeypatch, modules)
    assert "remark" not in script and "\n " not in script
    with node_function(tmp_path, script) as answer:
        assert answer() == [[1, 2], 3, "a://b"]
    with pytest.raises(ValueError, match="other of web/a"):
        linked(monkeypatch, modules | {"web/main.js": 'import { other } from "./a.js";'})


@pytest.mark.parametrize(
    "line",
    [
        "export default 1;",
        "export let changes = 1;",
        'import { a as b } from "./a.js";',
        'import * as a from "./a.js";',
        'import {\n  a,\n} from "./a.js";',
    ],
)
def test_a_form_that_cannot_be_converted_is_refused(monkeypatch, line):
    with pytest.raises(ValueError, match="cannot be exported"):
        linked(monkeypatch, {"web/main.js": line})
