"""The placement editor. It changes a scene only through its text.

Inside: edits/, panels/, picture/, context, editor, looks, painter, ports, splitters, toolkit,
words.
"""
