"""Tells a print from the others of its series.

Inside: comparison, dissimilarity.
"""
