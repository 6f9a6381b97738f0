"""Reads and writes glTF.

Inside: gltf, structure.
"""
