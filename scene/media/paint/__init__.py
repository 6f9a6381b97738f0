"""Pictures that the program draws itself.

Inside: fonts, patterns, slot_fills.
"""
