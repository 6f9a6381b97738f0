"""Writes video and pictures.

Inside: encoder, pack, recorder, sound_file, writer.
"""
