"""Finds the poses of anchors in pictures.

Inside: appearance/, people/, phone/, planar/, tools/, world/, live, locator, locators,
simulated_room, simulator.
"""
