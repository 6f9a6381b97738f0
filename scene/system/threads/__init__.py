"""Runs threads, and shares the cores among them.

Inside: policy, priority, worker.
"""
