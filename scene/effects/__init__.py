"""Reads users' XR-Frame effects.

Inside: javascript, reader.
"""
