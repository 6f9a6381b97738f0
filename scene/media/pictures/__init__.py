"""Reads stills, in sRGB and the right way up.

Inside: float_tiff, profiles, stills, vectors.
"""
