"""Space, lenses, meshes and the draw order.

Inside: calibration, draw_order, knots, lens, mesh, quad_cuts, quad_pairs, transforms.
"""
