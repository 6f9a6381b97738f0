"""The window's session.

Inside: audio, capture, clock, commands, headless, hud, loop, navigation, open_scene, phone,
recovery, session, stats, view_modes.
"""
