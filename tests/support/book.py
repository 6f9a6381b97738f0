"""Writes books, whose pages each have a print, a clip and words, and films the pages that a test names."""

import colorsys
import json

import av
import numpy as np
from PIL import Image

from .filming import artwork, film, pose
from .media import BITS, solid, write_clip, write_picture, yuv_planes

COLOURS = [(255, 0, 0), (0, 255, 0), (0, 0, 255)]
SOUNDING = "alphastage.media.mixer.voices.filter((each) => each.playing).map((each) => each.path)"
CAMERA = (360, 640)
PAGE_WIDTH = 0.2


def page_colour(page):
    """Returns the colour in the middle of a page's clip. Neighbouring pages are far apart in hue."""
    return tuple(round(255 * each) for each in colorsys.hsv_to_rgb(page * 0.382 % 1, 0.9, 0.9))


def write_page_clip(path, page, size=(96, 64), frames=10, fps=10, sound=False, noise=0):
    """Writes a clip in `page_colour`. For `read_barcode`, row 0.1 has the page and row 0.9 the frame.

    `noise` is the depth of a moving texture, from 0 to 15, which makes the file as heavy as real footage.
    """
    width, height = size
    colour = [each[0, 0] for each in yuv_planes(solid(page_colour(page), (2, 2)))]
    texture = np.random.default_rng(page).integers(0, noise + 1, (height, width), np.uint8)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", fps, {"crf": "20", "preset": "ultrafast"})
        stream.width, stream.height = size
        stream.codec_context.colorspace = stream.codec_context.color_range = 1
        audio = sound and container.add_stream("aac", 48_000, layout="stereo")
        for number in range(frames):
            y = np.roll(texture, 3 * number, axis=1) + colour[0]
            u, v = (np.full((height // 2, width // 2), each) for each in colour[1:])
            for edge, value in ((1, page), (-1, number)):
                bits = value >> (np.arange(width) * BITS // width) & 1
                y[::edge][: height // 4] = 16 + 219 * bits
                u[::edge][: height // 8] = v[::edge][: height // 8] = 128
            planes = np.concatenate([y, u, v], axis=None).reshape(-1, width)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))
        container.mux(stream.encode(None))
        if audio:
            tone = np.sin(np.arange(48_000 * frames // fps) / 48_000 * 2 * np.pi * page_pitch(page))
            block = av.AudioFrame.from_ndarray(np.array([tone, tone], "f4") / 4, "fltp", "stereo")
            block.sample_rate, block.pts = 48_000, 0
            container.mux([*audio.encode(block), *audio.encode(None)])
    return path


def page_pitch(page):
    """Returns the frequency of a page's sound, in hertz."""
    return 300 + 40 * page


def write_book(
    folder, pages, *, texts=2, print_size=(320, 240), pdf=False, anchor=None, extra=(), clip=None, **keys
):  # fmt: skip
    """Writes `book.yaml` and its files, and returns its path. Pages count from 1.

    Page n is the anchor `pn`, which is `artwork(n, print_size)`, `PAGE_WIDTH` wide. It has the clip
    `clip n` in its middle, and the texts `words n.0`, `words n.1` and so on along its bottom edge.
    With `pdf`, the prints are the pages of one file. `clip` holds options of `write_page_clip`,
    `anchor` more keys for each anchor, `extra` more objects, and `keys` the rest of the scene.
    """
    folder.mkdir(parents=True, exist_ok=True)
    numbers = range(1, pages + 1)
    prints = [Image.fromarray(artwork(page, print_size)) for page in numbers]
    if pdf:
        prints[0].save(folder / "book.pdf", save_all=True, append_images=prints[1:], quality=90)
    lines = [f"{key}: {json.dumps(value, default=str)}" for key, value in keys.items()]
    lines.append("anchors:")
    objects = []
    for page, picture in zip(numbers, prints, strict=True):
        source = {"image": "book.pdf", "page": page} if pdf else {"image": f"page-{page}.png"}
        if not pdf:
            picture.save(folder / source["image"], compress_level=1)
        lines.append(f"  p{page}: {json.dumps(source | {'width': PAGE_WIDTH} | (anchor or {}))}")
        video = write_page_clip(folder / f"clip-{page}.mp4", page, **(clip or {})).name
        on_page = {"anchor": f"p{page}"}
        objects.append(
            {"name": f"clip {page}", "video": video, "alpha": "opaque", "width": 0.12, **on_page}
        )
        for line in range(texts):
            words = {"name": f"words {page}.{line}", "text": f"Page {page}, line {line}"}
            place = [round(PAGE_WIDTH * ((line + 0.5) / texts - 0.5), 4), -0.06, 0]
            objects.append(words | {"width": round(0.18 / texts, 4), "position": place, **on_page})
    lines += ["objects:", *(f"  - {json.dumps(each, default=str)}" for each in (*objects, *extra))]
    (folder / "book.yaml").write_text("\n".join(lines) + "\n")
    return folder / "book.yaml"


def film_page(page, print_size=(320, 240), **lens):
    """Returns a camera's picture of one page of `write_book`, seen squarely, or of the bare table for None."""
    prints = (
        [(artwork(page, print_size), PAGE_WIDTH, pose((0, 0, -0.3), (0, 0, 0)))] if page else []
    )
    return film(prints, **lens)


def export_book(visit, count=3, **anchor):
    """Print n shows `page-n.mp4`, in the nth of COLOURS."""
    folder, objects, anchors = visit.studio.folder, [], {}
    tone = np.sin(np.arange(48_000) / 9) / 4
    for number, colour in enumerate(COLOURS[:count]):
        picture = write_picture(folder / f"{number}.png", artwork(number + 1))
        clip = write_clip(folder / f"{number}.mp4", [solid(colour)] * 10, sound=tone * (number + 1))
        anchors[f"p{number}"] = {"image": picture, "width": 0.2, **anchor}
        objects.append(
            {"name": f"page {number}", "video": clip, "alpha": "opaque", "anchor": f"p{number}"}
        )
    visit.export(objects, anchors=anchors, camera=None, background="simulator")


def show_in_grey(page, path, filmed):
    """Gives the page's camera the picture at `path`, which `filmed` makes if it is not there yet.

    In grey, no print can be taken for a clip.
    """
    if not path.exists():
        grey = filmed().mean(axis=2, keepdims=True).repeat(3, axis=2)
        write_picture(path, grey.astype(np.uint8))
    page.value(f"Object.assign(lens, {{shows: '{path.name}', size: {[*CAMERA]}}})")


def show_pages(visit, *numbers):
    """Holds these prints before the camera, one above another, and waits until they are seen."""
    prints = [(artwork(n + 1), 0.2, pose((0, 0.17 - 0.17 * n, -0.5), (0, 0, 0))) for n in numbers]
    path = visit.studio.folder / f"pages-{''.join(map(str, numbers))}.png"
    show_in_grey(visit.page, path, lambda: film(prints, size=CAMERA, fov=62))
    seen = ",".join(f"p{number}" for number in numbers)
    visit.page.until(f"[...alphastage.stage.seen].sort().join() == '{seen}'")


def pages_shown(picture):
    """Returns the numbers of the prints whose clips or first frames are in a picture."""
    near = (np.abs(picture - np.array(each)).max(axis=2) < 30 for each in COLOURS)
    return [number for number, mask in enumerate(near) if mask.sum() > 1000]
