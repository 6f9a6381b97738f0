"""Pictures in, poses out.

Inside: planar/, tools/, fixed_planes, live, locator, locators, simulator.
"""
