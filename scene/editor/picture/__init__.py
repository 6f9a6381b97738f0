"""What is drawn over the picture, and dragged in it.

Inside: gizmo, guides, mask_tool, snapping, surface_tool, viewport.
"""
