"""From decoded frames to textures.

Inside: feed, footprints, mapped, plane_uniforms, slots, surface.
"""
