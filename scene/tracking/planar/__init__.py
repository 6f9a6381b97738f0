"""Finds and follows prints and markers.

Inside: series/, solve/, align, copies, find, follow, footage, geometry, live, locator, markers,
patches, stored, template, tracker, working_lens.
"""
