"""Pictures that the program draws itself.

Inside: patterns, slot_fills.
"""
