"""Reads and writes glTF.

Inside: container, gloss, gltf, materials, meshopt, meshopt_indices, primitives, structure, surface,
and for writing glb and glb_materials.
"""
