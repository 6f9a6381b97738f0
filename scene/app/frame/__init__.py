"""One frame of a scene, for the window and `render` alike.

Inside: backdrop, camera, drawing_sizes, drawings, event_log, object_streams, people,
repeats, solving, step, streams, tracking_overlay.
"""
