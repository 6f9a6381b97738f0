"""Draws with Panda3D.

Inside: video/, window/, effects, gl, host, lens_warp, lines, passes, programs, quad, solids,
stage, target, underlay.
"""
