"""From characters to pixels. Only scenes with text import it.

Inside: catalogue, direction, faces, fallback, glyphs, label, layout, painting, shaping, wrapping.
"""
