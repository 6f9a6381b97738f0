"""The window's keys, and the help that lists them."""

from scene.render.window.controls import Button

# The action, its keys, and the help's two columns.
_KEYS = (
    ("editor", ["tab"], "Tab", "the editor"),
    ("home view", ["0"], "0", "back to the scene's camera"),
    ("pause", ["space"], "Space", "pause or play"),
    ("back", ["arrow_left"], "Left, Right", "step one frame"),
    ("on", ["arrow_right"], "", ""),
    ("restart", ["home"], "Home", "restart"),
    ("background", ["b"], "B", "dark, light or checkered background"),
    ("matte", ["m"], "M, V", "the matte alone, the raw video frame"),
    ("raw", ["v"], "", ""),
    ("frame", ["o"], "O", "phone frames"),
    ("freeze", ["f"], "F", "freeze the camera picture"),
    ("free view", ["t"], "T", "free view of a tracked scene"),
    ("debug", ["d"], "D, I", "tracking overlay, speed readout"),
    ("readout", ["i"], "", ""),
    ("mute", ["u"], "U", "mute"),
    ("screenshot", ["p"], "P, C", "screenshot, record (into out/)"),
    ("record", ["c"], "", ""),
    ("save", ["control+s"], "Ctrl+S", "save"),
    ("undo", ["control+z"], "Ctrl+Z", "undo (with Shift, redo)"),
    ("redo", ["control+shift+z", "control+y"], "", ""),
    ("help", ["h", "f1"], "H", "this help"),
    ("quit", ["q", "escape", "control+q"], "Q", "quit"),
)
_REPEATING = ("back", "on", "undo", "redo")
_ACTIONS = {chord: action for action, chords, _, _ in _KEYS for chord in chords}

HELP = [
    ("drag", "orbit (right button or Shift: pan; wheel: zoom), unless tracking"),
    ("click", "tap an object (in the editor: select; Alt: tap)"),
    *((label, text) for _, _, label, text in _KEYS if label),
    ("G, R, S", "in the editor: move, rotate, scale (Ctrl snaps)"),
    ("K, X", "in the editor: keyframe, delete"),
    ("Shift+A, +D", "in the editor: add, duplicate"),
]


def action_for(button: Button) -> str | None:
    action = _ACTIONS.get(button.chord) if button.down else None
    return action if not button.repeat or action in _REPEATING else None
