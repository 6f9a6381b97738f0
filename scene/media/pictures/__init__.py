"""Reads stills, in sRGB and the right way up.

Inside: profiles, stills, vectors.
"""
