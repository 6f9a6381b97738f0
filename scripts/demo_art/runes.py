"""An invented script in which every glyph is drawn afresh."""

import numpy as np

from .paint import Field, stroke


def draw_rune(
    mask: Field,
    rng: np.random.Generator,
    centre: tuple[float, float],
    size: float,
    angle: float = 0,
    width: int = 1,
) -> None:
    """Draw a stave with a few angular branches, `size` pixels tall."""
    cos, sin = np.cos(angle), np.sin(angle)
    to_canvas = size * np.array([[cos, sin], [-sin, cos]])
    stave_x = rng.choice([-0.3, 0, 0.3])
    other_columns = [x for x in (-0.3, 0, 0.3) if x != stave_x]
    lines = [[(stave_x, -0.5), (stave_x, 0.5)]]
    for _ in range(2):
        start, elbow, end = rng.choice(np.linspace(-0.5, 0.5, 5), 3, replace=False)
        branch = [(stave_x, start), (rng.choice(other_columns), elbow), (stave_x, end)]
        lines.append(branch[: rng.integers(2, 4)])
    for line in lines:
        stroke(mask, np.array(line) @ to_canvas + centre, width)
