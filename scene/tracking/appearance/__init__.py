"""Measures the light, focus, shutter and noise that the camera gives the things at an anchor.

Inside: blur, curves, edge_blur, footage, glare, grain, live, meter, pictures, print_blur,
print_cells, print_light, printed, reference, room_light, thumbnail.
"""
