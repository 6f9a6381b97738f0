"""A scene's YAML text.

Inside: document, editing, operations, paths, spans, splicing, validation.
"""
