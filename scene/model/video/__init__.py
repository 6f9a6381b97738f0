"""Clips, their colour and their layout.

Inside: alpha_layout, clip, colour, frame, framing, matte_filters, outline, reduction.
"""
