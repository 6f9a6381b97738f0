"""Weathered masonry as a height map, and the point lights baked into it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from .noise import still_noise
from .paint import Colour, Field, blur, mix, pixel_grid, smoothstep, tint

FIRELIGHT: Colour = (1.0, 0.3, 0.055)
CYAN_LIGHT: Colour = (0.02, 0.6, 0.95)
MOONLIGHT: Colour = (0.022, 0.036, 0.07)


@dataclass(frozen=True)
class Lamp:
    """A point light `distance` pixels off the surface."""

    x: float
    y: float
    distance: float
    colour: Colour
    power: float


def masonry(blocks: Field, seed: int) -> tuple[Field, Field]:
    """Height and albedo for a surface whose pixels hold the number of their block."""
    height, width = blocks.shape
    rng = np.random.default_rng(seed)
    grain = still_noise(seed, width, height, 30, 1.1)
    wear = still_noise(seed + 1, width, height, 70, 1.7)
    stains = still_noise(seed + 2, width, height, 260, 1.4)
    veins = still_noise(seed + 3, width, height, 240, 1.9)

    joints = (blocks != np.roll(blocks, 1, 0)) | (blocks != np.roll(blocks, 1, 1))
    inset = cv2.distanceTransform((~joints).astype(np.uint8), cv2.DIST_L2, 5)
    face = smoothstep(-0.5, 5.5, blur(inset, 1.2) - 1.1 * np.maximum(wear, 0))
    shade, level, lean, warmth, damage = rng.random((5, 4096))[:, blocks % 4096]
    vein_distance = np.abs(veins) / (np.hypot(*np.gradient(veins)) + 1e-4)
    cracks = smoothstep(1.3, 0.2, vein_distance) * (damage > 0.72)
    flakes = smoothstep(0.3, 0.5, wear + 3 * lean - 1.5)

    relief = face * (3.5 + 2 * level + 0.5 * wear + 0.2 * grain + 0.6 * flakes) - 1.2 * cracks
    brightness = (0.2 + 0.2 * shade) * np.exp(0.17 * stains + 0.11 * grain)
    brightness *= (0.12 + 0.88 * face) * (1 - 0.6 * cracks)
    albedo = mix((0.9, 0.98, 1.08), (1.08, 1.0, 0.9), warmth) * brightness[..., None]
    return relief, albedo


def illuminate(relief: Field, lamps: Sequence[Lamp]) -> Field:
    x, y = pixel_grid(relief.shape[1], relief.shape[0])
    slope_y, slope_x = np.gradient(blur(relief, 0.7))
    normal_length = np.sqrt(1 + slope_x**2 + slope_y**2)
    light = tint(np.clip(1 + 0.7 * slope_y, 0.2, 2) / normal_length, MOONLIGHT)
    for lamp in lamps:
        to_x, to_y = lamp.x - x, lamp.y - y
        reach = np.sqrt(to_x**2 + to_y**2 + lamp.distance**2)
        facing = (lamp.distance - slope_x * to_x - slope_y * to_y) / (reach * normal_length)
        falloff = (lamp.distance / reach) ** 4
        light += tint(lamp.power * np.maximum(facing, 0) * falloff, lamp.colour)
    return light
