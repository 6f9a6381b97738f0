"""A scene whose texts show two counters in many ways, which take new values every second."""

VALUES = [(9, 0), (10, -7), (-999_999_999, 123_456_789), (9, 0)]
SIZE = (640, 400)
FLAT = {"rotation": [-90, 0, 0]}


def texts():
    return [
        {"text": "Stamps {a}/3", "screen": "top-right", "height": 0.08},
        {"text": "{b}", "screen": "bottom-left", "height": 0.1, "fill": "#c03060", "radius": 1},
        {"text": "{a} to {b}", "font_size": 0.06, "outline": "black", "position": [0, 0.3, 0]},
        {
            "text": "You have {a} of {b} and again {A}",
            "size": [0.5, 0.25],
            "align": "left",
            "fill": "white",
            "opacity": 0.6,
            "tint": "#ffc080",
            "position": [-0.5, 0.05, 0],
        },
        {"text": "{a}", "width": 0.2, "color": "red", "blend": "add", "position": [0.5, 0.1, 0]},
        {"text": "N {a}", "height": 0.16, "shadow": 0.8, "position": [0, -0.22, -0.1]},
        {"text": "On {b}", "height": 0.2, "fill": "green", "position": [0, -0.3, -0.2], **FLAT},
    ]


def counting(studio, objects=None, **keys):
    """Writes the scene, in which the values at second n are `VALUES[n]`."""
    triggers = [
        {"when": "start", "delay": second, "do": "set", "counter": name, "value": value}
        for second, values in enumerate(VALUES)
        for name, value in zip("ab", values, strict=True)
        if second
    ]
    counters = dict(zip("ab", VALUES[0], strict=True))
    objects = [*(objects or texts()), {"name": "clock", "triggers": triggers}]
    return studio.write(objects, SIZE, "#8090a0", counters=counters, **keys)


def typed(studio, a, b):
    """Writes the same scene with no counters, and those numbers typed into its texts."""
    objects = [each | {"text": each["text"].format(a=a, A=a, b=b)} for each in texts()]
    return studio.write(objects, SIZE, "#8090a0")
