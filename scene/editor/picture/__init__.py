"""What is drawn over the picture, and dragged in it.

Inside: gizmo, guides, snapping, surface_tool, viewport.
"""
