"""Which way is up, and where the floor and the walls are.

Inside: layers, placement, prints, rectangles, surfaces, survey, up.
"""
