"""Finds the poses of anchors in pictures.

Inside: appearance/, people/, phone/, planar/, simulator/, tools/, world/, live, locator, locators.
"""
