"""Turns decoded frames into textures.

Inside: feed, footprints, mapped, matte_passes, plane_uniforms, slots, surface, uploaders.
"""
