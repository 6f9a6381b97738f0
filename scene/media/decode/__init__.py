"""Opens and decodes clips, stills and cameras.

Inside: cameras/, clips, containers, decoders, file_boxes, frames, hevc_layers, player, timestamps,
video, webcam.
"""
