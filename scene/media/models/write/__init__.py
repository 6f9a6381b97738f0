"""Writes a model for phones.

Inside: glb, materials, motion.
"""
