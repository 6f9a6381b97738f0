"""Finds and follows prints and markers.

Inside: align, find, focal, follow, geometry, markers, patches, pose, template, tracker.
"""
