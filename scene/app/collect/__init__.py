"""Copies a scene and all that it needs into one folder or archive. Nothing here starts Panda3D.

Inside: destination, job, names, plan.
"""
