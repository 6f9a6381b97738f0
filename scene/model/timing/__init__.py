"""The scene's time: clocks, triggers, keyframes and the frames of clips.

Inside: actions, conditions, director, events, forecast, keyframes, motion, plan, playback, state, timeline,
trigger_loops.
"""
