"""Makes test clips with colour arithmetic of its own, so that nothing checks itself."""

from fractions import Fraction

import av
import numpy as np
from PIL import Image

MATRICES = {"bt601": (0.299, 0.114, 6), "bt709": (0.2126, 0.0722, 1), "bt2020": (0.2627, 0.0593, 9)}
BITS = 8


def yuv_planes(rgb, matrix="bt709", full=False, depth=8, subsample=True):
    kr, kb, _ = MATRICES[matrix]
    r, g, b = np.moveaxis(np.asarray(rgb, float) / 255, -1, 0)
    y = kr * r + (1 - kr - kb) * g + kb * b
    chroma = [(b - y) / (2 - 2 * kb), (r - y) / (2 - 2 * kr)]
    if subsample:
        chroma = [c.reshape(c.shape[0] // 2, 2, -1, 2).mean(axis=(1, 3)) for c in chroma]
    step, peak = 2 ** (depth - 8), 2**depth - 1
    planes = [y * peak if full else (16 + 219 * y) * step]
    planes += [128 * step + c * (peak if full else 224 * step) for c in chroma]
    return [np.clip(np.rint(p), 0, peak).astype("u1" if depth == 8 else "<u2") for p in planes]


def write_clip(
    path, frames, fps=10, *, stamps=None, matrix="bt709", tagged=True, full=False, depth=8,
    subsample=True, options=None, codec="libx264", tags=None, sound=None, rotation=0, aspect=None,
    transfer=None, primaries=None, second=None, container_options=None,
):  # fmt: skip
    """Writes lossless H.264 from RGB frames. `stamps` are in milliseconds."""
    pixel_format = ("yuv420p" if subsample else "yuv444p") + ("" if depth == 8 else f"{depth}le")
    with av.open(str(path), "w", options=container_options or {}) as container:
        container.metadata.update(tags or {})
        tracks = []
        for pictures in [frames] + ([second] if second else []):
            settings = {"qp": "0", "preset": "ultrafast"} if options is None else options
            stream = container.add_stream(codec, Fraction(fps).limit_denominator(1001), settings)
            stream.height, stream.width = pictures[0].shape[:2]
            stream.pix_fmt = pixel_format
            context = stream.codec_context
            context.time_base = Fraction(1, 1000) if stamps else 1 / context.framerate
            if tagged:
                context.colorspace, context.color_range = MATRICES[matrix][2], 2 if full else 1
            if transfer:
                context.color_trc, context.color_primaries = transfer, 9
            if primaries:
                context.color_primaries = primaries
            if aspect:
                context.sample_aspect_ratio = Fraction(aspect)
            if rotation:
                stream.set_display_rotation(rotation)
            tracks.append((stream, pictures))
        audio = sound is not None and container.add_stream("aac", 48_000, layout="stereo")
        for stream, pictures in tracks:
            for number, rgb in enumerate(pictures):
                frame = av.VideoFrame(stream.width, stream.height, pixel_format)
                planes = yuv_planes(rgb, matrix, full, depth, subsample)
                for plane, values in zip(frame.planes, planes, strict=True):
                    rows = np.zeros(
                        (plane.height, plane.line_size // values.itemsize), values.dtype
                    )
                    rows[:, : values.shape[1]] = values
                    plane.update(rows.tobytes())
                frame.pts = stamps[number] if stamps else number
                frame.time_base = stream.codec_context.time_base
                container.mux(stream.encode(frame))
            container.mux(stream.encode(None))
        if audio:
            frame = av.AudioFrame.from_ndarray(np.array([sound, sound], "f4"), "fltp", "stereo")
            frame.sample_rate, frame.pts = 48_000, 0
            container.mux([*audio.encode(frame), *audio.encode(None)])
    return path


def write_native(path, frames, codec, pixel_format, fps=10, options=None):
    """Writes a clip with an alpha channel of its own, from RGBA frames."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, fps, options or {})
        stream.height, stream.width = frames[0].shape[:2]
        stream.pix_fmt = pixel_format
        for rgba in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(rgba, "rgba")))
        container.mux(stream.encode(None))
    return path


def write_picture(path, pixels, **options):
    Image.fromarray(np.asarray(pixels, np.uint8)).save(path, **options)
    return path


def solid(colour, size=(16, 16)):
    return np.full((size[1], size[0], len(colour)), colour, np.uint8)


def grey(values):
    return np.repeat(np.asarray(values)[..., None], 3, axis=-1)


def packed(colour, matte, side):
    matte = grey(matte) if matte.ndim == 2 else matte
    parts = (colour, matte) if side in ("right", "bottom") else (matte, colour)
    return np.concatenate(parts, axis=1 if side in ("right", "left") else 0)


def gradient(size=(96, 64)):
    """Returns smooth, saturated colour that is different everywhere."""
    y, x = np.mgrid[0 : 1 : size[1] * 1j, 0 : 1 : size[0] * 1j]
    return np.rint(np.dstack([40 + 200 * x, 230 - 180 * y, 60 + 150 * x * y]))


def disc(size=(96, 64), centre=(0.5, 0.5), radius=0.35, edge=0.15):
    """Returns a round matte from 0 to 255. `radius` and `edge` are shares of its height."""
    y, x = np.mgrid[: size[1], : size[0]] + 0.5
    distance = np.hypot(x - centre[0] * size[0], y - centre[1] * size[1]) / size[1]
    return np.rint(255 * np.clip((radius - distance) / edge + 0.5, 0, 1))


def over(colour, matte, background):
    alpha = np.asarray(matte, float)[..., None] / 255
    return colour * alpha + np.asarray(background) * (1 - alpha)


def barcode(number, size=(96, 64)):
    bits = np.array([number >> bit & 1 for bit in range(BITS)]) * 255
    return grey(np.tile(np.repeat(bits, size[0] // BITS), (size[1], 1))).astype(np.uint8)


def read_barcode(picture, row=0.5):
    height, width = picture.shape[:2]
    values = [picture[int(height * row), int((bit + 0.5) * width / BITS), 1] for bit in range(BITS)]
    return sum(int(value > 127) << bit for bit, value in enumerate(values))


def read_frames(path, pixel_format="rgb24"):
    with av.open(str(path)) as container:
        stream = container.streams.video[0]
        if stream.metadata.get("alpha_mode", stream.metadata.get("ALPHA_MODE")) == "1":
            decoder = av.CodecContext.create("libvpx-vp9", "r")
            frames = [
                frame for packet in container.demux(stream) for frame in decoder.decode(packet)
            ]
        else:
            frames = list(container.decode(stream))
        flags = av.video.reformatter.Interpolation
        exact = flags.BILINEAR | flags.ACCURATE_RND | flags.FULL_CHR_H_INT
        return [frame.to_ndarray(format=pixel_format, interpolation=exact) for frame in frames]


def read_sound(path):
    with av.open(str(path)) as container:
        resampler = av.AudioResampler("fltp", "stereo", 48_000)
        blocks = [
            block for frame in container.decode(audio=0) for block in resampler.resample(frame)
        ]
        return np.concatenate([block.to_ndarray()[0] for block in blocks])


def assert_close(actual, expected, mean=1.5, worst=8):
    error = np.abs(np.asarray(actual, float)[..., : np.shape(expected)[-1]] - expected)
    assert error.mean() <= mean, f"mean error {error.mean():.2f}"
    assert error.max() <= worst, f"{error.max():.0f} off at {np.argwhere(error == error.max())[0]}"
