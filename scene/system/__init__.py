"""Files, threads and memory.

Inside: atomic_write, log, memory, progress, worker.
"""
