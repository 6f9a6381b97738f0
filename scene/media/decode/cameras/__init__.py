"""Finds cameras and opens them, on each system.

Inside: access, devices, modes, questions.
"""
