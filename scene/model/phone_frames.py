"""Screen shapes by name, for the view and for `output.size`."""

_PORTRAIT = {"phone": (1080, 1920), "tall-phone": (1080, 2340), "tablet": (1536, 2048)}

PHONE_FRAMES = {
    f"{name}-{turn}": size
    for name, (width, height) in _PORTRAIT.items()
    for turn, size in (("portrait", (width, height)), ("landscape", (height, width)))
}
