"""What the program needs from the operating system.

Inside: cache/, files/, programs/, terminal/, threads/, interruption, language, log, memory.
"""
