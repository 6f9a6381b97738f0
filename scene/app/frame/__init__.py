"""Makes one frame of a scene, for the window and `render` alike.

Inside: backdrop, camera, counted_texts, drawing_sizes, drawings, event_log, matching, object_streams,
people, presence, residency, solving, step, streams, taps, tracking_overlay.
"""
