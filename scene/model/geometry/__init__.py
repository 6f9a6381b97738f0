"""Space, lenses, meshes and the draw order.

Inside: calibration, draw_order, lens, mesh, quad_cuts, transforms.
"""
