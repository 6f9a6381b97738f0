"""Opens and decodes clips, stills and cameras.

Inside: clips, containers, decoders, file_boxes, frames, hevc_layers, player, stills, timestamps,
video, webcam.
"""
