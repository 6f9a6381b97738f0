"""Pictures in, poses out.

Inside: planar/, tools/, world/, live, locator, locators, simulated_room, simulator.
"""
