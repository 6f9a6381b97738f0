"""Solves the lens, the prints' proportions and their poses from observations.

Inside: focal, pose, proportions.
"""
