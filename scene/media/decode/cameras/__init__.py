"""Finds cameras and opens them, on each system.

Inside: access, backends, devices, modes.
"""
