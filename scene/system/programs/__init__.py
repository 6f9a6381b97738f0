"""Other programs that we start.

Inside: browser, child.
"""
