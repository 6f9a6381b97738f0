"""Reads users' XR-Frame effects.

Inside: data_flow, faults, fields, imports, javascript, material, reader, states, syntax, webgl.
"""
