"""A scene's YAML text.

Inside: document, editing, operations, paths, references, spans, splicing, validation, writing.
"""
