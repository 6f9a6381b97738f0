"""Pictures in, poses out.

Inside: planar/, tools/, fixed_planes, live, offline, setup, simulator.
"""
