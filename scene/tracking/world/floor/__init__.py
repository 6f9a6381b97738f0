"""Finds which way is up, and where the floor and the walls are.

Inside: layers, placement, prints, rectangles, structure, surfaces, up.
"""
