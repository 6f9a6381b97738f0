"""Files, threads and memory.

Inside: atomic_write, browser, cache, claims, log, memory, progress, worker.
"""
