"""What happens when.

Inside: director, events, keyframes, playback, timeline.
"""
