"""What happens when.

Inside: actions, director, events, keyframes, playback, timeline.
"""
