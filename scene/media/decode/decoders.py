"""Picks the decoder that keeps a stream's alpha. FFmpeg's default often drops it silently."""

from collections import deque
from collections.abc import Callable
from typing import Any, cast

import av
from av.video.codeccontext import VideoCodecContext
from av.video.stream import VideoStream

from . import hevc_layers

# A colour frame and, for layered HEVC, its matte frame.
Decoded = tuple[av.VideoFrame, av.VideoFrame | None]
# A decoder takes a packet, or None to drain it, and returns the frames that are ready.
Decoder = Callable[[Any], list[Decoded]]

_WEBM_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}


def plain_decoder(stream: VideoStream, threads: int) -> Decoder:
    """Returns a decoder for a one-layer stream. WebM with alpha needs libvpx's."""
    context = stream.codec_context
    tags = {key.lower(): value for key, value in stream.metadata.items()}
    if tags.get("alpha_mode") == "1" and context.name in _WEBM_ALPHA_DECODERS:
        context = _create(_WEBM_ALPHA_DECODERS[context.name])
    _use_threads(context, threads)
    return lambda packet: [(frame, None) for frame in context.decode(packet)]


def is_layered_hevc(stream: VideoStream, first_packet: bytes) -> bool:
    """Tells whether the stream is HEVC with an alpha layer that FFmpeg will not decode itself."""
    context = stream.codec_context
    if context.name != "hevc" or "yuva" in (context.pix_fmt or ""):
        return False
    try:
        config = hevc_layers.read_config(context.extradata or b"")
        units = config.units + hevc_layers.packet_units(first_packet, config.length_bytes)
    except hevc_layers.LayerError:
        return False
    return hevc_layers.has_alpha_layer(units)


class LayeredDecoder:
    """Decodes the two layers of HEVC with alpha side by side."""

    def __init__(self, stream: VideoStream, threads: int) -> None:
        self._config = hevc_layers.read_config(stream.codec_context.extradata or b"")
        self._headers = self._config.units
        self._contexts = _create("hevc"), _create("hevc")
        self._ready: tuple[deque[av.VideoFrame], ...] = deque(), deque()
        for context in self._contexts:
            _use_threads(context, threads)

    def __call__(self, packet: Any) -> list[Decoded]:
        parts: list[Any] = [None, None]
        if packet is not None:
            units = hevc_layers.packet_units(bytes(packet), self._config.length_bytes)
            parts = [av.Packet(data) for data in hevc_layers.split(self._headers + units)]
            self._headers = []
        for context, ready, part in zip(self._contexts, self._ready, parts, strict=True):
            if part is not None:
                part.pts = packet.pts
            if part is None or part.size:
                ready.extend(context.decode(part))
        colours, mattes = self._ready
        return [(colours.popleft(), mattes.popleft()) for _ in range(min(map(len, self._ready)))]


def _create(name: str) -> VideoCodecContext:
    return cast(VideoCodecContext, av.CodecContext.create(name, "r"))


def _use_threads(context: VideoCodecContext, threads: int) -> None:
    context.thread_count = threads
    context.thread_type = "AUTO"
