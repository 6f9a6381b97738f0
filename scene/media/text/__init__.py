"""Finds fonts, and turns characters into pixels. Callers import the modules with HarfBuzz late.

Inside: accents, catalogue, counting, direction, faces, fallback, figures, glyphs, label, layout,
painting, shaping, system_fonts, web_fonts, wrapping.
"""
