"""Finds and follows prints and markers.

Inside: align, copies, find, follow, footage, geometry, live, locator, markers, patches, series/,
solve/, template, tracker, working_lens.
"""
