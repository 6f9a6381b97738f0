"""The window's session.

Inside: audio, capture, clock, command_table, commands, file_menu, headless, hud, jobs, loop,
navigation, open_scene, pages, people, phone, recovery, session, stats, view_modes.
"""
