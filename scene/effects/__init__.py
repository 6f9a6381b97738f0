"""Reads users' XR-Frame effects.

Inside: faults, fields, imports, javascript, material, origins, reader, states, syntax, webgl.
"""
