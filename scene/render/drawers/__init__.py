"""The drawers of the kinds of visual, and of the backdrop and the screen's lines and marks.

Inside: backdrop, effects, lines, quad, quad_finish, quads, shadows, solids, touches.
"""
