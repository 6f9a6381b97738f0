"""Files, threads and memory.

Inside: advice, atomic_write, browser, cache, chatter, claims, console, digests, log, memory,
progress, results, right_of_way, sharing, worker.
"""
