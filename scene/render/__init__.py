"""Draws with Panda3D.

Inside: video/, window/, covers, effects, es_compiler, gl, host, lens_warp, lines, passes, programs,
quad, solids, stage, target, underlay.
"""
