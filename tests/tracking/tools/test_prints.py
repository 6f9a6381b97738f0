"""`target` and `marker`."""

import json
import subprocess

import cv2
import numpy as np
import pytest
from PIL import Image

from tests.support.filming import artwork, film, pose
from tests.support.media import write_picture
from tests.support.programs import need


def test_the_score_falls_with_each_kind_of_weakness(cli, tmp_path):
    rich = artwork(1, (640, 480))
    lopsided = rich.copy()
    lopsided[:, 200:] = 215
    pictures = {
        "rich": rich,
        "faint": rich // 12 + 200,
        "lopsided": lopsided,
        "tiled": np.tile(rich[:96, :128], (5, 5, 1)),
    }
    found = {}
    for name, picture in pictures.items():
        result = cli(
            "target",
            write_picture(tmp_path / f"{name}.png", picture),
            "--json",
            "-o",
            f"{name}-map.png",
        )
        found[name] = json.loads(result.out)
    assert found["rich"]["verdict"] == "good" and not found["rich"]["size_problems"]
    assert (
        max(found[name]["score"] for name in ("faint", "lopsided", "tiled"))
        < 0.7 * found["rich"]["score"]
    )
    assert (
        found["faint"]["detail"] < 0.3
        and found["lopsided"]["spread"] < 0.5 < found["tiled"]["repetition"]
    )
    weak = np.asarray(Image.open("lopsided-map.png")).astype(int)
    assert (weak[:, 400:, 0] - weak[:, 400:, 1]).min() > 100
    assert "16:9" in cli("target", write_picture(tmp_path / "wide.png", rich[:200])).out


def test_white_artwork_on_a_transparent_ground_is_explained(cli, tmp_path):
    picture = np.full((240, 320, 4), 255, np.uint8)
    picture[..., 3] = artwork(1)[..., 0]
    Image.fromarray(picture).save(tmp_path / "white.png")
    result = cli("target", "white.png")
    assert result.status == 2 and "transparency was taken as white" in result.err
    grey = cli("target", write_picture(tmp_path / "grey.png", picture[..., :3] // 2))
    assert "blank" in grey.err and "transparency" not in grey.err


@pytest.mark.slow
def test_a_photo_is_straightened_to_the_prints_own_shape(cli, tmp_path):
    card = artwork(4)
    card[:8], card[-8:], card[:, :8], card[:, -8:] = 250, 250, 250, 250
    write_picture(
        tmp_path / "photo.png",
        film([(card, 0.2, pose((0, 0, -0.3), (-28, 22, 5)))], size=(800, 600)),
    )
    assert cli("target", "photo.png", "--straighten", "flat.png").status == 0
    flat = np.asarray(Image.open("flat.png"))
    assert flat.shape[1] / flat.shape[0] == pytest.approx(4 / 3, rel=0.02)
    assert np.corrcoef(cv2.resize(flat, (320, 240)).ravel(), card.ravel())[0, 1] > 0.9


def printed(path):
    """Renders a PDF's page at ten pixels a millimetre."""
    subprocess.run(
        [need("pdftoppm"), "-r", "254", "-gray", "-singlefile", "-png", path, "page"], check=True
    )
    return np.asarray(Image.open("page.png").convert("L"))


def test_a_marker_prints_at_true_size(cli):
    assert cli("marker", 23, "--width", "5cm", "-o", "m.pdf").status == 0
    detector = cv2.aruco.ArucoDetector(cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_6X6_250))
    outlines, numbers, _ = detector.detectMarkers(printed("m.pdf"))
    assert numbers.ravel().tolist() == [23]
    assert np.allclose(outlines[0].reshape(4, 2)[2] - outlines[0].reshape(4, 2)[0], 500, atol=2)


@pytest.mark.slow
def test_the_chessboard_and_the_card(cli):
    cli("marker", "chessboard", "-o", "b.pdf")
    found, points = cv2.findChessboardCorners(printed("b.pdf")[::2, ::2].copy(), (9, 6))
    assert found and np.allclose(np.ptp(points.reshape(-1, 2), axis=0) * 2, (1760, 1100), atol=4)
    cli("marker", "card", "-o", "c.pdf")
    assert np.allclose(
        cv2.boundingRect((printed("c.pdf")[:-250] < 250).astype("u1"))[2:], (900, 1200), atol=3
    )
    assert "does not fit" in cli("marker", "card", "--width", "1m", "-o", "c.pdf").err
