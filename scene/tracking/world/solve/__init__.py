"""Solves cameras and points from where corners were seen.

Inside: adjust, bundle, camera, checks, finish, jobs, mapper, poses, restarts, world_map.
"""
