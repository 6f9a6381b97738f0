"""What the program needs from the operating system.

Inside: cache/, files/, programs/, terminal/, threads/, language, log, memory.
"""
