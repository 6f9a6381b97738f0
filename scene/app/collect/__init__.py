"""A scene and every file that it needs, in one folder or archive. Nothing here starts Panda3D.

Inside: destination, job, names, plan.
"""
