"""Writes video and pictures.

Inside: banded_png, encoder, gif, pack, recorder, sound_file, writer, yuva.
"""
