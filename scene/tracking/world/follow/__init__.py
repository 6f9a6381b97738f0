"""Tracks corners from picture to picture.

Inside: flow, loop_closer, patches, places, stillness.
"""
