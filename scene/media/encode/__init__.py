"""Writes video and pictures.

Inside: encoder, gif, pack, recorder, sound_file, writer, yuva.
"""
