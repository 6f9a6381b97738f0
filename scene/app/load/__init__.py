"""Loads a project from a path. Nothing here starts Panda3D.

Inside: anchors, check, file_cache, idle_keys, items, loader, missing, objects, people, problems,
text, tracked_footage.
"""
