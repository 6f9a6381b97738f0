"""Prepares prints and lenses.

Inside: calibrate, printing, quality, straighten.
"""
