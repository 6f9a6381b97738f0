"""Opens and decodes clips, stills and cameras.

Inside: cameras/, clips, containers, decoders, file_boxes, frames, hevc_layers, kept, player,
timestamps, turns, video, webcam.
"""
