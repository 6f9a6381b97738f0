"""The window's session.

Inside: audio, capture, clock, commands, headless, hud, loop, navigation, open_scene, recovery,
session, stats, view_modes.
"""
