"""The scene as data, and the plain records that the other packages exchange.

Inside: geometry/, schema/, source/, timing/, video/, appearance, base_url, byte_sizes, drawing,
effect, errors, item, lighting, phone_frames, picking, project, refining, screen, spelling, targets.
"""
