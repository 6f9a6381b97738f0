"""Draws with Panda3D.

Inside: drawers/, post/, video/, window/, blur, blurred_layer, content, drawer, es_compiler,
frame_state, gl, grade, grain, heap, host, layer_cache, masks, programs, screen_layer, shadow_map,
stage, target, versioned.
"""

from .heap import separate_heaps

separate_heaps()
