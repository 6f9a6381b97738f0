"""The window's session.

Inside: audio, capture, clock, headless, hud, keys, loop, navigation, open_scene, session, stats,
view_modes.
"""
