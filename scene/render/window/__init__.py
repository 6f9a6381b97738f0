"""The window and its input.

Inside: controls, window.
"""
