"""A scene that names a file in every way there is, with its files strewn over several folders."""

import json
import os
import shutil
import wave

import numpy as np
from PIL import ImageFont

from tests.conftest import ROOT
from tests.media.alpha.test_metadata import gift

from .media import disc, gradient, grey, solid, write_clip, write_picture
from .models import write_model

SCENE = """\
# The job for 客户.
output: {size: [160, 96], fps: 10}
camera: {position: [0, 0, 1.2], calibration: ../stock/lens.yml}
background: ../stock/room.png   # a photo
objects:
  - &red {image: art/logo.png, width: 0.2, position: [-0.9, 0.5, 0]}
  - {<<: *red, position: [-0.6, 0.5, 0]}
  - &far {image: &logo '../stock/logo.png', width: 0.2, position: [-0.3, 0.5, 0]}  # a namesake
  - {image: *logo, width: 0.2, position: [0, 0.5, 0]}
  - {<<: *far, position: [0.3, 0.5, 0]}
  - {video: ../stock/火焰/%03d.png, fps: 10, width: 0.2, position: [0.6, 0.5, 0]}
  - {video: ../stock/smoke, fps: 10, width: 0.2, position: [0.9, 0.5, 0]}
  - {video: ../stock/gift/a.mp4, width: 0.5, position: [-0.8, 0, 0], slots: {SLOT: ../stock/logo.png}}
  - {video: ../stock/pair.mp4, width: 0.4, position: [-0.3, 0, 0]}
  - {video: ../stock/fill.mp4, alpha: {matte: ../stock/key/matte.mp4}, width: 0.4, position: [0.2, 0, 0]}
  - {video: ../stock/fill.mp4, effect: ../stock/fx/glow.js, width: 0.4, position: [0.7, 0, 0]}
  - {model: ../stock/models/prop.gltf, position: [0, -0.5, 0]}
  - {text: Hi, font: ../stock/type.ttf, height: 0.2, position: [0.6, -0.5, 0]}
  - {audio: ../stock/tune.wav, triggers: [{when: end, do: hide, target: prop}]}
"""
LENS = """\
image_width: 160
image_height: 96
camera_matrix: {rows: 3, cols: 3, data: [90, 0, 80, 0, 90, 48, 0, 0, 1]}
distortion_coefficients: {rows: 1, cols: 5, data: [0, 0, 0, 0, 0]}
"""


def strewn_project(home):
    """Returns the scene, which is in `job`. Most of its files are in `stock`, beside that."""
    job, stock = home / "job", home / "stock"
    for name in ("火焰", "smoke", "gift", "key", "fx", "models", "../job/art", "../shared lib"):
        (stock / name).mkdir(parents=True)
    write_picture(job / "art/logo.png", solid((255, 0, 0)))
    write_picture(home / "real.png", solid((0, 255, 0)))
    if os.name == "nt":  # Only an administrator may make a link.
        shutil.copy(home / "real.png", stock / "logo.png")
    else:
        (stock / "logo.png").symlink_to(home / "real.png")
    write_picture(stock / "room.png", gradient((160, 96)))
    (stock / "lens.yml").write_text(LENS)
    for number in (1, 2, 3, 4):
        write_picture(stock / f"火焰/{number:03d}.png", solid((60 * number, 90, 0)))
        write_picture(stock / f"smoke/puff ({number}).png", solid((0, 90, 60 * number)))
    (stock / "type.ttf").write_bytes(ImageFont.load_default(10).font_bytes)
    gift(stock / "gift", "vapc.json")
    for name in ("pair.mp4", "fill.mp4"):
        write_clip(stock / name, [gradient()] * 3)
    for name in ("pair_alpha.mp4", "key/matte.mp4"):
        write_clip(stock / name, [grey(disc())] * 3)
    effect = (ROOT / "examples/ripple.js").read_text().replace("[1, 1, 1]", "TINT")
    (stock / "fx/glow.js").write_text(
        f"/* 光 */ import {{TINT}} from '../../shared lib/tint';\nimport '{home}/gone.js';\n{effect}",
        encoding="utf-8",
        newline="\r\n",
    )
    (home / "shared lib/tint.js").write_text("export const TINT = require('../job/art/gold');")
    (job / "art/gold.js").write_text("module.exports = [1, 0.8, 0.1];")
    write_model(model := stock / "models/prop.gltf", texture=solid((0, 0, 0)))
    write_picture(skin := home / "shared lib/skin 1.png", solid((255, 0, 255)))
    data = json.loads(model.read_text())
    data["images"] = [{"uri": str(skin), "name": str(skin)}]
    model.write_text(json.dumps(data))
    with wave.open(str(stock / "tune.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes((np.sin(np.arange(8000)) * 9000).astype("<i2").tobytes())
    tag = json.loads((stock / "gift/vapc.json").read_text("utf-8-sig"))["src"][0]["srcTag"]
    path = job / "名片.yaml"
    path.write_text(SCENE.replace("SLOT", json.dumps(tag)), encoding="utf-8-sig", newline="\r\n")
    return path
