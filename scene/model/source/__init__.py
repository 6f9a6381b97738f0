"""A scene's YAML text.

Inside: document, editing, paths, splicing, validation.
"""
