"""Space, lenses, meshes and the draw order.

Inside: animation, body, calibration, draw_order, knots, lens, material, mesh, quad_cuts,
quad_pairs, seen_parts, surfaces, transforms.
"""
