"""Pictures in, poses out.

Inside: people/, planar/, tools/, world/, live, locator, locators, simulated_room, simulator.
"""
