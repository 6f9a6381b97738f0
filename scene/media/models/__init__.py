"""Reads and writes glTF.

Inside: container, glb, glb_materials, gloss, gltf, materials, meshopt, meshopt_indices, primitives,
resizing, structure, surface.
"""
