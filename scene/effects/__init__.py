"""Reads users' XR-Frame effects.

Inside: faults, fields, javascript, material, origins, reader, states, syntax, webgl.
"""
