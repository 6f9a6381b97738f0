"""What happens when.

Inside: actions, director, events, keyframes, motion, playback, timeline.
"""
