"""Files, threads and memory.

Inside: atomic_write, memory, progress.
"""
