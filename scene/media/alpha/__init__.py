"""Finds a clip's transparency, and applies it on the CPU.

Inside: analysis, choose_layout, detect, key_table, keying, metadata, premultiplied, reduce,
refine, rim, samples, unpack, unpremultiply, vap_yyeva.
"""
