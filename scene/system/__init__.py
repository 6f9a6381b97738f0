"""Files, threads and memory.

Inside: advice, atomic_write, browser, cache, chatter, claims, console, log, memory, progress,
sharing, worker.
"""
