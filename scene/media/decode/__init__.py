"""Opens and decodes clips, stills and cameras.

Inside: cameras/, clips, containers, decoders, file_boxes, frames, hevc_layers, kept, late_packets,
player, timestamps, turns, video, webcam.
"""
