"""Paints the pictures that come from no file.

Inside: patterns, slot_fills.
"""
