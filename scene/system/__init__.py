"""Files, threads and memory.

Inside: advice, atomic_write, browser, cache, chatter, child, claims, console, digests, language,
log, memory, model_files, preferences, progress, results, right_of_way, sharing, worker.
"""
