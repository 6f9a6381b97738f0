"""A moving camera, and the surfaces round it.

Inside: floor/, follow/, solve/, footage, live, locator, room, shot, tracker, working_view.
"""
