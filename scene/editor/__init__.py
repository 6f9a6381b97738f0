"""The placement editor. It changes a scene only through its text.

Inside: edits/, panels/, picture/, context, editor, imgui_backend, imgui_renderer, ports,
splitters, theme, words.
"""
