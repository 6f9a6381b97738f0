"""Reads stills, and places in any picture, in sRGB and the right way up.

Inside: drawn, pdf, profiles, sampler, stills, svg/.
"""
