"""Shadows as the scene format defines them, traced ray by ray, and scenes to compare with them."""

import numpy as np

SIZE = (240, 240)
FOV = 50
# Each surface's normal, the side that azimuth 0 is on, and an eye that looks at its origin.
SURFACES = {
    "floor": ((0, 1, 0), (0, 0, 1), (-0.7, 2.7, 0.8)),
    "wall": ((0, 0, 1), (0, -1, 0), (0.6, -1.2, 2.8)),
}


def placed(entry):
    """Returns an object's matrix: R = Ry Rx Rz."""
    (cx, cy, cz), (sx, sy, sz) = (
        f(np.radians(entry.get("rotation", [0] * 3))) for f in (np.cos, np.sin)
    )
    about_x = np.array([[1, 0, 0], [0, cx, -sx], [0, sx, cx]])
    about_y = np.array([[cy, 0, sy], [0, 1, 0], [-sy, 0, cy]])
    about_z = np.array([[cz, -sz, 0], [sz, cz, 0], [0, 0, 1]])
    matrix = np.eye(4)
    matrix[:3, :3] = about_y @ about_x @ about_z * entry.get("scale", 1)
    matrix[:3, 3] = entry.get("position", 0)
    return matrix


class Table:
    """A white surface at the origin, seen from one side. What is red on it is a caster."""

    def __init__(self, kind="floor", azimuth=40, elevation=50, softness=0, scale=1):
        normal, front, eye = map(np.array, SURFACES[kind])
        turn, rise = np.radians([azimuth, elevation])
        level = np.cos(turn) * front + np.sin(turn) * np.array([1, 0, 0])
        self.light = np.cos(rise) * level + np.sin(rise) * normal
        self.normal, self.eye = normal, eye * scale
        self.keys = {
            "size": SIZE,
            "background": "white",
            "camera": {"position": self.eye.tolist(), "fov": FOV},
            "anchors": {"on": {"plane": kind}},
            "light": {"azimuth": azimuth, "elevation": elevation, "softness": softness},
        }

    def points(self, height=0):
        """Returns the point of the surface, or of one above it, under each pixel."""
        back = self.eye / np.linalg.norm(self.eye)
        right = np.cross([0, 1, 0], back) / np.hypot(back[0], back[2])
        y, x = ((np.indices(SIZE) + 0.5) / SIZE[0] * 2 - 1)[..., None] * np.tan(np.radians(FOV / 2))
        rays = x * right - y * np.cross(back, right) - back
        return (
            self.eye + rays * ((height - self.eye @ self.normal) / (rays @ self.normal))[..., None]
        )

    def traced(self, entries, height=0, parent=None, darkness=0):
        """Returns the darkness under each pixel. An entry's `matte` takes a quad's UV."""
        darkest = np.zeros(SIZE)
        for entry in entries:
            matrix = (np.eye(4) if parent is None else parent) @ placed(entry)
            own = entry.get("shadow", darkness)
            below = self.traced(entry.get("children", []), height, matrix, own)
            darkest = np.maximum(darkest, below * entry.get("opacity", 1))
            if not (sides := entry.get("box") or entry.get("plane")):
                continue
            inverse = np.linalg.inv(matrix @ np.diag([*[*sides, 1e-7][:3], 1]))
            start = self.points(height) @ inverse[:3, :3].T + inverse[:3, 3]
            along = inverse[:3, :3] @ self.light + 1e-12
            ends = np.sort([(side - start) / along for side in (-0.5, 0.5)], axis=0)
            enters, leaves = ends[0].max(axis=-1), ends[1].min(axis=-1)
            hit = start + along * leaves[..., None]
            matte = entry.get("matte", lambda u, v: 1)(hit[..., 0] + 0.5, 0.5 - hit[..., 1])
            stopped = (leaves > np.maximum(enters, 1e-6)) * matte
            darkest = np.maximum(darkest, stopped * own * entry.get("opacity", 1))
        return darkest


def on_it(entries):
    return [{"anchor": "on", "children": entries}]


def darkness(picture):
    """Returns how dark each pixel of a white surface is, and NaN where something coloured hides it."""
    colour = picture[..., :3].astype(float)
    return np.where(np.ptp(colour, axis=2) > 2, np.nan, 1 - colour[..., 1] / 255)


def assert_traced(picture, expected, least=150):
    """Compares all but the pixels along an edge, and the whole amount of shadow."""
    found = darkness(picture)
    around = np.lib.stride_tricks.sliding_window_view(np.pad(expected, 2, "edge"), (5, 5))
    is_seen = ~np.isnan(found)
    is_even = is_seen & (np.ptp(around, axis=(2, 3)) < 0.02)
    assert (expected[is_even] > 0).sum() >= least
    assert (
        np.abs(found - expected)[is_even] > 0.025
    ).sum() <= 15  # A sliver can fall between the rays.
    assert abs(found[is_seen].sum() - expected[is_seen].sum()) <= 0.04 * expected[is_seen].sum() + 3


def crowd(random, table):
    """Returns planes and boxes that stand, hover, overlap and dip into the surface, some in a group."""

    def caster():
        kind, count = (("plane", 2), ("box", 3))[random.integers(2)]
        position = random.uniform(-0.5, 0.5, 3) * (1 - table.normal)
        return {
            kind: random.uniform(0.3, 0.6, count).tolist(),
            "color": "red",
            "position": (position + table.normal * random.uniform(0.1, 0.7)).tolist(),
            "rotation": random.uniform(-180, 180, 3).tolist(),
            "shadow": random.uniform(0.2, 0.8),
        }

    heir = caster()
    group = {"shadow": heir.pop("shadow"), "scale": [1.3, 0.8, 1], "rotation": [0, 0, 10]}
    return [caster(), caster(), caster(), group | {"children": [heir, caster()]}]
