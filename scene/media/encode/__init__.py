"""Writes video and pictures.

Inside: encoder, pack, recorder, writer.
"""
