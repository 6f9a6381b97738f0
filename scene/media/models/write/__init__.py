"""Writes a model for phones.

Inside: camera_path, glb, materials, motion.
"""
