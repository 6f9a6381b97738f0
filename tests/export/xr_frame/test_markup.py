"""The markup and styles, through both of WeChat's compilers."""

import json
import subprocess

import pytest

from tests.export.xr_frame.test_project import export
from tests.support import filming
from tests.support.media import gradient, write_clip
from tests.support.programs import need
from tests.support.wechat import compiled, packaged

HOSTILE = '</text>{{1 + 1}}<b a="\u2028\\'
_GLASS_EASEL = """
const [compiler, ...files] = process.argv.slice(1);
const group = new (require(compiler).TmplGroup)();
console.log(JSON.stringify(files.flatMap((file) => group.addTmpl(file, require("fs").readFileSync(file, "utf8")))));
"""


def complaints(folder):
    compiler = packaged("glass-easel-template-compiler", "1.1.0", "pkg/main.js")
    command = [need("node"), "-e", _GLASS_EASEL, compiler, *folder.rglob("*.wxml")]
    newer = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    older = [compiled("wcc", folder, ".wxml"), compiled("wcsc", folder, ".wxss")]
    return [each["message"] for each in newer], [each.stderr for each in older if each.returncode]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["plain", "print", "floor"])
def test_it_compiles_and_holds_no_text_of_the_users(studio, cli, kind):
    clip = {"video": write_clip(studio.folder / "a.mp4", [gradient()] * 2), "alpha": "opaque"}
    objects = [clip | {"name": HOSTILE, "shadow": True}, {"box": [1, 1, 1], "motion": "spin"}]
    objects[0] |= {} if kind == "plain" else {"anchor": "card"}
    page = {"title": HOSTILE, "scan": HOSTILE}
    if kind == "print":
        path = filming.card_scene(studio.folder, [gradient()], objects, page=page)
    else:
        anchors = {"card": {"plane": "floor"}} if kind == "floor" else None
        path = studio.write(objects, page=page, anchors=anchors)
    export(cli, path)
    out = studio.folder / "out"
    assert complaints(out) == ([], [])
    assert [b"1 + 1" in each.read_bytes() for each in out.rglob("*.wxml")] == [False] * 3
    if kind == "plain":
        (out / "components/scene/index.wxml").write_text('<xr-scene a="{{1 +}}"><xr-node>')
        assert all(complaints(out))
