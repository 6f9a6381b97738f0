"""Opens and decodes clips, stills and cameras.

Inside: clips, containers, decoders, file_boxes, frames, hevc_layers, player, timestamps, video,
webcam.
"""
