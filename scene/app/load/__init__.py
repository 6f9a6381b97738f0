"""Loads a project from a path. Nothing here starts Panda3D.

Inside: anchors, artwork, books, check, design, file_cache, floors, for_export, items, loader, missing, mockup,
objects, pages, people, pinned, problems, shadows, text, tracked_footage, unused_keys.
"""
