"""Turns decoded frames into textures.

Inside: feed, footprints, mapped, plane_uniforms, slots, surface, uploaders.
"""
