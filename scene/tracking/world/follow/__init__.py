"""Corners, from picture to picture.

Inside: flow, patches, places, returns, stillness.
"""
