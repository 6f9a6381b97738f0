"""One green, stored in many colour spaces, shows the same wherever it is read."""

import cv2
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import ExifTags, Image, PngImagePlugin

from scene.app.load.loader import load_project
from tests.support.media import assert_close, read_frames, solid, write_clip, write_picture
from tests.support.profiles import cmyk_profile, linear, rgb_profile, stored_in

GREEN = 40, 160, 80


def profiled(name, space, **options):
    pixels = solid(stored_in(space, GREEN, 2.2), (64, 64))
    return lambda folder: write_picture(
        folder / name, pixels, icc_profile=rgb_profile(space, 2.2), **options
    )


def cmyk(folder):
    Image.new("CMYK", (64, 64), (255, 0, 255, 0)).save(
        folder / "a.jpg", icc_profile=cmyk_profile(GREEN)
    )
    return folder / "a.jpg"


def png_chunk(name, data):
    def make(folder):
        (chunks := PngImagePlugin.PngInfo()).add(name, data)
        return write_picture(folder / "a.png", solid(stored_in("p3", GREEN)), pnginfo=chunks)

    return make


def camera_adobe(folder):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.IFD.Interop] = {1: "R03"}
    return write_picture(
        folder / "a.jpg", solid(stored_in("adobe", GREEN, 2.2)), exif=exif, quality=100
    )


def heic(**options):
    def make(folder):
        pixels = solid(stored_in("p3", GREEN, 2.2 if "icc_profile" in options else None), (64, 64))
        pillow_heif.from_pillow(Image.fromarray(pixels)).save(
            folder / "a.heic", quality=-1, **options
        )
        return folder / "a.heic"

    return make


def linear_tiff(folder):
    pixels = np.full((16, 16, 3), linear(GREEN), np.float32)
    tifffile.imwrite(folder / "a.tif", pixels, photometric="rgb", iccprofile=rgb_profile("srgb", 1))
    return folder / "a.tif"


def float_tiff(folder):
    cv2.imwrite(
        str(folder / "a.tif"),
        np.float32(solid(GREEN[::-1]) / 255),
        [cv2.IMWRITE_TIFF_COMPRESSION, 8],
    )
    return folder / "a.tif"


P3_PLACES = np.array([31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000], ">u4").tobytes()
STILLS = {
    "p3 png": profiled("a.png", "p3"),
    "adobe jpeg": profiled("a.jpg", "adobe", quality=100),
    "p3 webp": profiled("a.webp", "p3", lossless=True),
    "adobe tiff": profiled("a.tif", "adobe"),
    "cmyk": cmyk,
    "cicp": png_chunk(b"cICP", bytes([12, 13, 0, 1])),
    "chrm": png_chunk(b"cHRM", P3_PLACES),
    "camera": camera_adobe,
    "heic": heic(icc_profile=rgb_profile("p3", 2.2)),
    "heic nclx": heic(color_primaries=12, transfer_characteristics=13),
    "linear tiff": linear_tiff,
    "float tiff": float_tiff,
    "broken profile": lambda folder: write_picture(
        folder / "a.png", solid(GREEN), icc_profile=b"junk" * 50
    ),
}


@pytest.mark.parametrize("name", STILLS)
def test_as_object_backdrop_and_anchor(studio, name):
    path = STILLS[name](studio.folder)
    anchors = {"card": {"image": path}}
    artwork = load_project(studio.write([], anchors=anchors)).targets_by_anchor["card"]
    for picture in (studio.draw([{"image": path}]), studio.draw([], background=path), artwork.rgb):
        # Red is near the gamut's edge, where one stored level is several here.
        assert_close(picture[len(picture) // 2, picture.shape[1] // 2], GREEN, 3, 6)


def test_an_animated_png_obeys_its_profile(studio):
    frames = [
        Image.fromarray(solid(stored_in("p3", colour, 2.2))) for colour in ((200, 90, 90), GREEN)
    ]
    path = studio.folder / "a.png"
    frames[0].save(
        path,
        save_all=True,
        append_images=frames[1:],
        duration=100,
        icc_profile=rgb_profile("p3", 2.2),
    )
    assert_close(studio.fill(path, 0.15)[32, 48], GREEN, 3, 6)


@pytest.mark.parametrize(("space", "code"), [("p3", 12), ("bt2020", 9)])
def test_video_primaries_are_obeyed_and_packed_away(studio, cli, every_upload, space, code):
    clip = write_clip(
        studio.folder / "a.mp4",
        [solid(stored_in(space, GREEN))] * 3,
        depth=10 if code == 9 else 8,
        primaries=code,
    )
    assert_close(studio.fill(clip)[32, 48], GREEN, 3, 6)
    assert cli("pack", clip, "-o", "o.mp4").status == 0
    assert_close(read_frames("o.mp4")[0][8, 8], GREEN, 3, 7)
