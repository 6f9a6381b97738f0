"""Decodes, mixes and plays sound.

Inside: mixer, sound, speaker.
"""
