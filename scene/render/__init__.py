"""Draws with Panda3D.

Inside: drawers/, post/, video/, window/, content, drawer, es_compiler, frame_state, gl, grade, host,
layer_cache, masks, programs, stage, target, versioned.
"""
