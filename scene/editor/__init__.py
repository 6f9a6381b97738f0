"""The placement editor. It changes a scene only through its text.

Inside: panels/, changes, context, editor, gizmo, painter, ports, surface_tool, surfaces, toolkit,
viewport.
"""
