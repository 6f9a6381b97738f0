"""Finds faces, hands and the outlines of people, with MediaPipe's models.

Inside: body/, cover/, network.
"""
