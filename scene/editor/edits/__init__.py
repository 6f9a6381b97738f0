"""The editor's actions, as operations on the scene's text.

Inside: anchors, arranging, books, changes, clipboard, counters, pinning, spaces, surfaces, timing,
triggers.
"""
