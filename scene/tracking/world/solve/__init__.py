"""Cameras and points, from where corners were seen.

Inside: adjust, atlas, bundle, camera, checks, finish, jobs, mapper, poses, restarts.
"""
