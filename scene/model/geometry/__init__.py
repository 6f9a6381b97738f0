"""Space, lenses, meshes and the draw order.

Inside: animation, body, calibration, components, draw_order, lens, material, mesh, quad_cuts,
quad_pairs, seen_parts, shadow_map, shadow_order, surfaces, transforms.
"""
