"""Puts quads, solids and shadows in one fixed order, for a phone that cuts no quad."""

from itertools import compress

from scene.model.geometry.shadow_order import Patch, order_with_shadows
from scene.model.geometry.transforms import Floats


def back_to_front(
    shapes: Floats,
    quads: list[int],
    solids: list[int],
    patches: dict[int, Patch],
    eye: Floats,
    view_projection: Floats,
) -> list[int]:
    """Returns the numbers of quads and solids from back to front, with `~index` for each patch of shadow."""
    order = order_with_shadows(shapes[quads], quads, [*patches.values()], eye, view_projection)
    numbers = [*quads, *(~index for index in patches)]
    # A phone draws whole quads, so a figure whose feet dip into the floor goes after it.
    largest = {each.quad: each for each in sorted(order, key=lambda piece: piece.area)}
    ranked = [numbers[piece.quad] for piece in order if piece is largest[piece.quad]]
    # Such a figure may have come between a rug and its shadows, which would darken it.
    for index, patch in patches.items():
        lying = {*compress(quads, patch.carries(shapes[quads] * (1, 1, 0, 1)))} & {*patch.members}
        end = ranked.index(~index) + 1
        start = min(map(ranked.index, lying), default=end)
        ranked[start:end] = sorted(ranked[start:end], key=lambda at: at not in lying | {~index})
    # A see-through solid goes after the last thing that is further away, and the shadows under it.
    depths = shapes[:, :, 3] @ view_projection[3]
    for solid in solids:
        further = (
            at
            for at, each in enumerate(ranked)
            if (
                patches[~each].is_under(shapes[solid]) if each < 0 else depths[each] > depths[solid]
            )
        )
        ranked.insert(max(further, default=-1) + 1, solid)
    return ranked
