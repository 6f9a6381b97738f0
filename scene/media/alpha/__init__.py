"""Finds a clip's transparency, and applies it on the CPU.

Inside: analysis, choose_layout, detect, keying, metadata, premultiplied, reduce, samples, unpack,
unpremultiply, vap_yyeva.
"""
