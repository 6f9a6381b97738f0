"""What is remembered between runs.

Inside: digests, folder, model_files, preferences, results, store.
"""
