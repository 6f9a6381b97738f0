"""The placement editor. It changes a scene only through its text.

Inside: panels/, changes, context, editor, gizmo, painter, ports, toolkit, viewport.
"""
