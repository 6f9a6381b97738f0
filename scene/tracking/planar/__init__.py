"""Finds and follows prints and markers.

Inside: align, find, focal, follow, geometry, live, locator, markers, patches, pose, template,
tracker, working_lens.
"""
